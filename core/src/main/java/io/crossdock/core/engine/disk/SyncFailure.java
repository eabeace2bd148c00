package io.crossdock.core.engine.disk;

import java.io.IOException;

/** A failed sync. The system may have dropped the unsynced pages, so a second try that succeeds would prove nothing. */
public final class SyncFailure extends IOException {
    private static final long serialVersionUID = 1;

    public SyncFailure(String path, Throwable cause) {
        super("cannot sync " + path + ": " + cause.getMessage(), cause);
    }
}
