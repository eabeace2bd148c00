package io.crossdock.api.log;

import io.crossdock.api.Adapter;

/** An adapter that reads and writes logs as they are stored, through {@link Partitions}. */
public interface LogAdapter extends Adapter {
    /** How to read and write the compressed batches that it appends. */
    Codecs codecs();
}
