package perfgate.profile;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A Java agent that times the project's own methods, a tree for each thread. */
public final class CallTimer implements ClassFileTransformer, MethodWrapper.Selector {
    private static final class Node {
        int method = -1;
        Node firstChild, nextSibling;
        long cpu, waiting, calls;

        Node child(int wanted) {
            // Direct recursion stays in one node.
            if (method == wanted) return this;
            Node node = firstChild;
            while (node != null && node.method != wanted) node = node.nextSibling;
            if (node == null) {
                node = new Node();
                node.method = wanted;
                node.nextSibling = firstChild;
                firstChild = node;
            }
            return node;
        }
    }

    private static final class Tree {
        Node[] stack = new Node[64];
        int depth;
        long since;
        // All the time off a processor, and ready without one, as last seen.
        long absent, queued;

        Tree() {
            stack[0] = new Node();
            readClocks();
        }

        void readClocks() {
            try (FileInputStream in = new FileInputStream("/proc/thread-self/schedstat")) {
                byte[] text = new byte[96];
                queued = Long.parseLong(new String(text, 0, in.read(text), "US-ASCII").split(" ")[1]);
            } catch (IOException | IndexOutOfBoundsException unknown) {
                queued = 0;
            }
            absent = System.nanoTime() - THREADS.getCurrentThreadCpuTime();
            since = System.nanoTime();
        }

        /** The time that a busy machine kept the thread from running is nobody's. */
        void chargeCurrent() {
            long now = System.nanoTime(), stretch = now - since;
            since = now;
            if (stretch > LONG_STRETCH_NANOSECONDS) {
                long wasAbsent = absent, wasQueued = queued;
                readClocks();
                long away = Math.min(Math.max(absent - wasAbsent, 0), stretch);
                stack[depth].waiting += Math.max(away - (queued - wasQueued), 0);
                stretch -= away;
            }
            stack[depth].cpu += stretch;
        }
    }

    // A shorter stretch is taken for CPU time without asking the kernel.
    private static final long LONG_STRETCH_NANOSECONDS = 500_000;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final List<Tree> TREES = new ArrayList<>();
    private static final List<String> FRAMES = new ArrayList<>();
    private static final ThreadLocal<Tree> OWN_TREE = new ThreadLocal<Tree>() {
        @Override
        protected Tree initialValue() {
            Tree tree = new Tree();
            synchronized (TREES) {
                TREES.add(tree);
            }
            return tree;
        }
    };

    private final String projectFolder;
    private final Set<String> only; // null for all

    private CallTimer(String projectFolder, Set<String> only) {
        this.projectFolder = projectFolder;
        this.only = only;
    }

    public static void premain(String arguments, Instrumentation instrumentation) throws IOException {
        final String output = System.getenv("PERFGATE_PROFILE_OUTPUT");
        String list = System.getenv("PERFGATE_PROFILE_ONLY");
        if (output == null) return;
        Set<String> only =
            list == null || list.isEmpty() ? null : new HashSet<>(Files.readAllLines(Paths.get(list)));
        instrumentation.addTransformer(new CallTimer(System.getenv("PERFGATE_PROFILE_EXACT"), only));
        Runtime.getRuntime().addShutdownHook(new Thread() {
            @Override
            public void run() {
                writeTrees(output);
            }
        });
    }

    public static void enter(int method) {
        Tree tree = OWN_TREE.get();
        tree.chargeCurrent();
        if (tree.depth + 1 == tree.stack.length)
            tree.stack = java.util.Arrays.copyOf(tree.stack, tree.stack.length * 2);
        Node node = tree.stack[tree.depth].child(method);
        node.calls++;
        tree.stack[++tree.depth] = node;
    }

    public static void exit() {
        Tree tree = OWN_TREE.get();
        tree.chargeCurrent();
        if (tree.depth > 0) tree.depth--;
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        // A class that is already loaded may not gain methods.
        if (loader == null || redefined != null || !isProjects(domain)) return null;
        return new MethodWrapper(bytes, this).wrap();
    }

    private boolean isProjects(ProtectionDomain domain) {
        CodeSource source = domain == null ? null : domain.getCodeSource();
        if (source == null || source.getLocation() == null) return false;
        if (!source.getLocation().getProtocol().equals("file")) return false;
        try {
            return new File(source.getLocation().toURI()).getCanonicalPath().startsWith(projectFolder);
        } catch (IOException | URISyntaxException | IllegalArgumentException unreadable) {
            return false;
        }
    }

    @Override
    public int select(String className, String name, String descriptor, int line) {
        String token = className + "." + name + descriptor;
        if (only != null && !only.contains(token)) return -1;
        synchronized (FRAMES) {
            FRAMES.add("frame\t" + line + "\t" + name + "\t" + className + "\t" + token);
            return FRAMES.size() - 1;
        }
    }

    private static List<String> describeNodes() {
        List<String> lines = new ArrayList<>();
        List<Tree> trees;
        synchronized (TREES) {
            trees = new ArrayList<>(TREES);
        }
        for (Tree tree : trees) {
            List<Node> queue = new ArrayList<>();
            queue.add(tree.stack[0]);
            int written = lines.size();
            for (int i = 0; i < queue.size(); i++) {
                for (Node node = queue.get(i).firstChild; node != null; node = node.nextSibling) {
                    int parent = i == 0 ? 0 : written + i;
                    lines.add("node\t" + parent + "\t" + node.method + "\t" + node.cpu
                        + "\t" + node.waiting + "\t" + node.calls);
                    queue.add(node);
                }
            }
        }
        return lines;
    }

    private static void writeTrees(String output) {
        try {
            String pid = new File("/proc/self").getCanonicalFile().getName();
            File part = new File(output, pid + "-0.part");
            List<String> nodes = describeNodes();
            try (PrintWriter out = new PrintWriter(part, "UTF-8")) {
                synchronized (FRAMES) {
                    for (String frame : FRAMES) out.println(frame);
                }
                for (String node : nodes) out.println(node);
            }
            Files.move(part.toPath(), Paths.get(output, pid + "-0.jvm"));
        } catch (IOException unwritable) {
            // perfgate reports the missing profile; the program is not to blame.
        }
    }
}
