package io.crossdock.core.engine.journal;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** A replica's files as of one moment, from which another can recover. Reading and closing them blocks. */
public final class FrozenFiles implements Closeable {
    private final List<OpenFile> files;
    private final Stamp stamp;
    private final Journal journal;
    private final AtomicBoolean closed = new AtomicBoolean();

    FrozenFiles(List<OpenFile> files, Stamp stamp, Journal journal) {
        this.files = files;
        this.stamp = stamp;
        this.journal = journal;
    }

    public List<OpenFile> files() {
        return files;
    }

    public Stamp stamp() {
        return stamp;
    }

    @Override
    public void close() throws IOException {
        if (closed.compareAndSet(false, true)) {
            journal.thaw();
            OpenFile.closeAll(files);
        }
    }
}
