package io.crossdock.stream.request;

import io.crossdock.stream.fetch.FetchSession;
import io.crossdock.stream.share.ShareSession;
import org.jspecify.annotations.Nullable;

/** What a connection keeps from one request to the next. It ends with the connection's session, and is used only on its loop. */
public final class ConnectionState {
    @Nullable
    FetchSession fetches;

    @Nullable
    ShareSession shares;

    void endShareSession() {
        if (shares != null) {
            shares.close();
            shares = null;
        }
    }

    void endFetchSession() {
        if (fetches != null) {
            fetches.close();
            fetches = null;
        }
    }

    public void close() {
        endShareSession();
        endFetchSession();
    }
}
