#include "net/init.h"

#include <curl/curl.h>
#include <stdlib.h>

bool net_init(Error *error) {
    static bool done;
    if (done)
        return true;
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK)
        return FAIL(error, ERROR_SYSTEM, "cannot set up libcurl: %s", curl_easy_strerror(code));
    atexit(curl_global_cleanup);
    done = true;
    return true;
}
