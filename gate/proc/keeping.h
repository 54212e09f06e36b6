#pragma once

// The life of a keeper process: serves requests until the socket closes, then kills all that it
// started. Expects every signal blocked and at its default.
_Noreturn void keep(int socket);
