package io.crossdock.cluster.lifecycle;

import io.crossdock.api.Text;
import io.crossdock.cluster.transport.Threads;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Why the node does not serve yet. The health check shows the reason, and the log gets it at most every 3 s. */
final class Waiting {
    private static final Logger LOG = LoggerFactory.getLogger(Waiting.class);
    private static final long QUIET_MILLIS = 3_000;

    private volatile String reason = "it is starting";
    private String logged = "";
    private long loggedAtMillis = Threads.nowMillis();

    String reason() {
        return reason;
    }

    void because(Exception e) {
        because(String.valueOf(e.getMessage()));
    }

    void because(String why) {
        reason = why;
        if (!why.equals(logged) && Threads.nowMillis() - loggedAtMillis > QUIET_MILLIS) {
            logged = why;
            loggedAtMillis = Threads.nowMillis();
            LOG.info("Not ready: {}", Text.printable(why));
        }
    }
}
