package io.crossdock.stream.group;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A group of any type, owned by the coordinators' loop. Its offsets are not here, and stay when it changes its type. */
public abstract class Group {
    /** Who sent a request. */
    public record Caller(String clientId, String host) {}

    /** Who commits offsets. A client that assigns its own partitions has no member id, and a negative epoch. */
    public record Committer(String memberId, @Nullable String instanceId, int epoch, boolean transactional) {
        boolean isOutsiderTo(Group group) {
            return epoch < 0 && (group.size() == 0 || (transactional && memberId.isEmpty()));
        }
    }

    static final int MAX_MEMBERS = 10_000;

    public final String id;
    long usedMillis;

    Group(String id) {
        this.id = id;
    }

    /** As ListGroups names it. */
    public abstract String type();

    public abstract String stateName();

    public abstract String protocolType();

    public abstract int size();

    /** Throws NON_EMPTY_GROUP if its members' subscriptions cannot be read. */
    public abstract Set<String> subscribedTopics();

    /** Throws unless this client may commit these offsets now. */
    abstract void checkCommit(Committer committer, List<CommittedOffset> offsets);

    abstract boolean needsTicks();

    abstract void tick();

    public void usedAt(long timeMillis) {
        usedMillis = Math.max(usedMillis, timeMillis);
    }

    boolean isIdleSince(long timeMillis) {
        return !needsTicks() && usedMillis <= timeMillis;
    }
}
