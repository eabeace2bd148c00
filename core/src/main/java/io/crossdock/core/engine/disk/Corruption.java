package io.crossdock.core.engine.disk;

import java.io.IOException;

/** Damage to data that had been synced. */
public final class Corruption extends IOException {
    private static final long serialVersionUID = 1;

    private final String path;
    private final long offset;

    public Corruption(String path, long offset, String what) {
        super(path + " is damaged at offset " + offset + ": " + what);
        this.path = path;
        this.offset = offset;
    }

    /** Damage to a folder, at no known offset. */
    public Corruption(String folder, String what) {
        super("the folder " + folder + " is damaged: " + what);
        this.path = folder;
        this.offset = 0;
    }

    public String path() {
        return path;
    }

    public long offset() {
        return offset;
    }
}
