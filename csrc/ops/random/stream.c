#include "ops/random/stream.h"
#include <errno.h>
#include <string.h>
#include <sys/random.h>

Stream open_stream(Call *call) {
    Stream stream = {0};
    const Tensor *seed = attr(call, "seed");
    if (!seed) {
        require(call, getentropy(&stream.key, sizeof stream.key) == 0,
                "the system gives no random seed: %s", strerror(errno));
        return stream;
    }
    /* A float seed counts by its bits, so that 0.25 and 0.5 differ. */
    memcpy(&stream.key, seed->data, (size_t)type_size(seed->type));
    return (Stream){random_bits(stream, earlier_calls(call))};
}
