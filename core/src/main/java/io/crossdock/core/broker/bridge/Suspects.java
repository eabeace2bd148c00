package io.crossdock.core.broker.bridge;

/**
 * Finds the message over which the other broker keeps ending an outbound bridge's link. After a link has ended, the
 * messages that were unconfirmed go one at a time. One that is alone on several links in a row as they end is at fault.
 */
final class Suspects {
    private static final int LINKS_TO_CONVICT = 3;

    private int left;
    private long sequence = -1;
    private int endedLinks;

    /** Whether messages must go one at a time. */
    boolean any() {
        return left > 0;
    }

    void linkEnded(int unconfirmed) {
        left = Math.max(left, unconfirmed);
    }

    /** Notes the only message that was unconfirmed when a link ended, and returns whether it is now held to blame. */
    boolean convicts(long only) {
        endedLinks = only == sequence ? endedLinks + 1 : 1;
        sequence = only;
        return endedLinks >= LINKS_TO_CONVICT;
    }

    /** A message was settled. */
    void cleared() {
        left = Math.max(0, left - 1);
    }

    /** A link did not even open, so the last one ended in an outage. */
    void unreachable() {
        endedLinks = 0;
    }
}
