#include "report/terminal.h"

#include "base/encoding.h"
#include "report/table.h"

void terminal_line(const Terminal *terminal, const char *style, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const char *line = text_vformat(terminal->arena, format, values);
    va_end(values);
    add_styled(terminal->out, encoding_safe_line(terminal->arena, line), style, terminal->colour);
    buffer_add_char(terminal->out, '\n');
}
