package io.crossdock.core.disk;

import java.io.IOException;

/** Damage to data that had been synced. */
public final class Corruption extends IOException {
    private static final long serialVersionUID = 1;

    public Corruption(String path, long offset, String what) {
        super(path + " is damaged at offset " + offset + ": " + what);
    }
}
