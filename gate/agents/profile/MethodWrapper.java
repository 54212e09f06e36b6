package perfgate.profile;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Rewrites a class so that chosen methods report to CallTimer. A method's code moves, untouched, to
 * a private twin, and the method calls that between enter and exit; so no offset or stack map has
 * to be worked out anew. Constructors cannot be moved, and count as part of their callers.
 *
 * <p>The format is that of The Java Virtual Machine Specification, chapter 4.
 */
final class MethodWrapper {
    interface Selector {
        /** The number under which to time the method, or -1 to leave it alone. */
        int select(String className, String name, String descriptor, int line);
    }

    private static final class Bytes extends ByteArrayOutputStream {
        Bytes u1(int value) {
            write(value);
            return this;
        }

        Bytes u2(int value) {
            return u1(value >> 8).u1(value);
        }

        Bytes u4(int value) {
            return u2(value >> 16).u2(value);
        }

        Bytes range(byte[] source, int start, int end) {
            write(source, start, end - start);
            return this;
        }

        Bytes all(Bytes other) {
            return range(other.buf, 0, other.count);
        }
    }

    private static final int UTF8 = 1, INTEGER = 3, LONG = 5, DOUBLE = 6, CLASS = 7;
    private static final int METHOD = 10, INTERFACE_METHOD = 11, NAME_AND_TYPE = 12;
    // By tag, the bytes that follow it; for UTF8, those of its length.
    private static final int[] CONSTANT_SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    private static final int PRIVATE = 0x2, STATIC = 0x8, BRIDGE = 0x40, INTERFACE = 0x200;
    private static final int STRICT = 0x800, SYNTHETIC = 0x1000;
    private static final int LDC_W = 19, ILOAD = 21, ALOAD = 25, IRETURN = 172, RETURN = 177;
    private static final int INVOKESPECIAL = 183, INVOKESTATIC = 184, ATHROW = 191;
    private static final int SAME_LOCALS_ONE_ITEM = 247, OBJECT_ITEM = 7;

    private final byte[] source;
    private final ByteBuffer in;
    private final Selector selector;
    private final Bytes addedConstants = new Bytes(), methods = new Bytes();
    private int[] constantOffsets;
    private int constantCount, methodCount, thisClass;
    private boolean isInterface;
    private int enterMethod, exitMethod, throwableClass, stackMapName;

    MethodWrapper(byte[] source, Selector selector) {
        this.source = source;
        this.in = ByteBuffer.wrap(source);
        this.selector = selector;
    }

    /** The new class, or null when it is to stay as it is. */
    byte[] wrap() {
        skip(8);
        readConstants();
        int constantsEnd = in.position();
        isInterface = (u2() & INTERFACE) != 0;
        thisClass = u2();
        skip(2);
        skip(2 * u2());
        for (int fields = u2(); fields > 0; fields--) {
            skip(6);
            findAttribute(null);
        }
        int methodsStart = in.position(), originalCount = u2();
        addSharedConstants();
        for (int i = 0; i < originalCount; i++) copyMethod();
        if (methodCount == originalCount || constantCount > 0xffff || methodCount > 0xffff) return null;
        return new Bytes().range(source, 0, 8).u2(constantCount).range(source, 10, constantsEnd)
            .all(addedConstants).range(source, constantsEnd, methodsStart).u2(methodCount).all(methods)
            .range(source, in.position(), source.length).toByteArray();
    }

    private int u2() {
        return in.getShort() & 0xffff;
    }

    private int u2At(int offset) {
        return in.getShort(offset) & 0xffff;
    }

    private void skip(int count) {
        in.position(in.position() + count);
    }

    private void readConstants() {
        constantCount = u2();
        constantOffsets = new int[constantCount];
        for (int i = 1; i < constantCount; i++) {
            int tag = in.get();
            constantOffsets[i] = in.position();
            skip(CONSTANT_SIZES[tag] + (tag == UTF8 ? u2At(in.position()) : 0));
            if (tag == LONG || tag == DOUBLE) i++;
        }
    }

    private byte[] rawText(int index) {
        int start = constantOffsets[index] + 2;
        return Arrays.copyOfRange(source, start, start + u2At(start - 2));
    }

    private String text(int index) {
        return new String(rawText(index), StandardCharsets.UTF_8);
    }

    /** Passes a list of attributes, and returns where the one of this name starts, or -1. */
    private int findAttribute(String name) {
        int found = -1;
        for (int count = u2(); count > 0; count--) {
            if (text(u2()).equals(name)) found = in.position() - 2;
            skip(in.getInt());
        }
        return found;
    }

    private int firstLine(int code) {
        int resume = in.position();
        in.position(code + 10);
        skip(in.getInt());
        skip(8 * u2());
        int table = findAttribute("LineNumberTable");
        in.position(resume);
        return table >= 0 && u2At(table + 6) > 0 ? u2At(table + 10) : 0;
    }

    private int addText(byte[] start, String end) {
        byte[] bytes = end.getBytes(StandardCharsets.US_ASCII);
        addedConstants.u1(UTF8).u2(start.length + bytes.length);
        addedConstants.range(start, 0, start.length).range(bytes, 0, bytes.length);
        return constantCount++;
    }

    private int addText(String text) {
        return addText(new byte[0], text);
    }

    private int addClass(String name) {
        int text = addText(name);
        addedConstants.u1(CLASS).u2(text);
        return constantCount++;
    }

    private int addMethod(int tag, int owner, int name, int descriptor) {
        addedConstants.u1(NAME_AND_TYPE).u2(name).u2(descriptor);
        addedConstants.u1(tag).u2(owner).u2(constantCount++);
        return constantCount++;
    }

    private void addSharedConstants() {
        int timer = addClass("perfgate/profile/CallTimer");
        enterMethod = addMethod(METHOD, timer, addText("enter"), addText("(I)V"));
        exitMethod = addMethod(METHOD, timer, addText("exit"), addText("()V"));
        throwableClass = addClass("java/lang/Throwable");
        stackMapName = addText("StackMapTable");
    }

    private void copyMethod() {
        int start = in.position(), access = u2(), name = u2(), descriptor = u2();
        int code = findAttribute("Code"), end = in.position();
        boolean movable = code >= 0 && (access & BRIDGE) == 0 && !text(name).startsWith("<");
        String className = text(u2At(constantOffsets[thisClass]));
        int number = movable ? selector.select(className, text(name), text(descriptor), firstLine(code)) : -1;
        methodCount += number < 0 ? 1 : 2;
        if (number < 0) {
            methods.range(source, start, end);
            return;
        }
        int codeEnd = code + 6 + in.getInt(code + 2), twinName = addText(rawText(name), "$timed");
        int twin = addMethod(isInterface ? INTERFACE_METHOD : METHOD, thisClass, twinName, descriptor);
        Bytes wrapper = wrapperCode(number, twin, text(descriptor), (access & STATIC) != 0);
        methods.range(source, start, code + 2).u4(wrapper.size()).all(wrapper).range(source, codeEnd, end);
        methods.u2((access & (STATIC | STRICT)) | PRIVATE | SYNTHETIC).u2(twinName).u2(descriptor);
        methods.u2(1).range(source, code, codeEnd);
    }

    /** What to add to ILOAD or IRETURN for a value of the type that starts with this letter. */
    private static int opcodeOffset(char type) {
        return type == '[' ? 4 : "JFDL".indexOf(type) + 1;
    }

    private Bytes wrapperCode(int number, int twin, String descriptor, boolean isStatic) {
        addedConstants.u1(INTEGER).u4(number);
        Bytes code = new Bytes().u1(LDC_W).u2(constantCount++).u1(INVOKESTATIC).u2(enterMethod);
        int tryStart = code.size(), slots = 0, at = 1;
        if (!isStatic) code.u1(ALOAD).u1(slots++);
        while (descriptor.charAt(at) != ')') {
            char type = descriptor.charAt(at);
            code.u1(ILOAD + opcodeOffset(type)).u1(slots);
            slots += type == 'J' || type == 'D' ? 2 : 1;
            while (descriptor.charAt(at) == '[') at++;
            at = (descriptor.charAt(at) == 'L' ? descriptor.indexOf(';', at) : at) + 1;
        }
        code.u1(isStatic ? INVOKESTATIC : INVOKESPECIAL).u2(twin);
        int tryEnd = code.size();
        char result = descriptor.charAt(at + 1);
        code.u1(INVOKESTATIC).u2(exitMethod).u1(result == 'V' ? RETURN : IRETURN + opcodeOffset(result));
        int handler = code.size();
        code.u1(INVOKESTATIC).u2(exitMethod).u1(ATHROW);

        Bytes stackMap = new Bytes().u2(1).u1(SAME_LOCALS_ONE_ITEM).u2(handler).u1(OBJECT_ITEM).u2(throwableClass);
        return new Bytes().u2(Math.max(slots, 2)).u2(slots).u4(code.size()).all(code)
            .u2(1).u2(tryStart).u2(tryEnd).u2(handler).u2(0)
            .u2(1).u2(stackMapName).u4(stackMap.size()).all(stackMap);
    }
}
