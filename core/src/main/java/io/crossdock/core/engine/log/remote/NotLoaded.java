package io.crossdock.core.engine.log.remote;

import java.io.IOException;

/** A read needs bytes that are still on their way from the object store. The reader asks again in a moment. */
public final class NotLoaded extends IOException {
    /** How long a reader waits before it asks again. */
    public static final long RETRY_MILLIS = 5;

    private static final long serialVersionUID = 1;

    NotLoaded() {
        super("it is being fetched from the object store");
    }

    /** It is thrown often, and is never logged. */
    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }
}
