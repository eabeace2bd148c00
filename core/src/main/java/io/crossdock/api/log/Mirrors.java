package io.crossdock.api.log;

import io.crossdock.api.Session;
import io.vertx.core.Future;

/** A session's view of the logs that bridges fill as read-only copies of another broker's topics. */
public interface Mirrors {
    /** Asks a mirror's job to copy all that is left, and to refuse if the source is still in use. */
    String FINISH = "finish";

    /** Followed by a group's name, this asks a mirror's job for that group's latest position. */
    String REFRESH = "refresh ";

    /** Followed by a log's name, this names the stored state in which the bridges note what it mirrors. */
    String SOURCE_PREFIX = "mirror/";

    /** Implemented by every session that the broker opens. */
    interface Source {
        Mirrors mirrors();
    }

    static Mirrors of(Session session) {
        return ((Source) session).mirrors();
    }

    /**
     * Makes a mirror writable, and deletes its bridge. It needs an administrator. Without {@code force} it is refused unless
     * the source can be reached, has nothing more to copy, and has no group that is reading the topic.
     */
    Future<Void> promote(String log, boolean force);

    /**
     * Completes once a group's position is that of the source, or the source has turned out to be unreachable. It fails with
     * {@link io.crossdock.api.Reason#BUSY} while the mirror is behind that position.
     */
    Future<Void> refresh(String log, String group);
}
