package io.crossdock.api.log;

import io.crossdock.api.LogSpec;

/** One life of a log. A log that is deleted and made again has another id, and no id is ever used twice. */
public record LogRef(long id, LogSpec spec, int partitions) {
    public String name() {
        return spec.name();
    }
}
