package io.crossdock.core.queue;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.core.definitions.QueueDefinition;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The queues that a shard serves. */
public final class QueueLeaders {
    private final QueueHost host;
    private final QueueStates states;
    private final Map<Long, QueueLeader> leaders = new HashMap<>();

    public QueueLeaders(QueueHost host, QueueStates states) {
        this.host = host;
        this.states = states;
    }

    public @Nullable QueueLeader find(long queueId) {
        return leaders.get(queueId);
    }

    public void define(QueueDefinition definition) {
        QueueLeader known = leaders.get(definition.id());
        if (known != null) {
            known.redefine(definition);
        } else {
            leaders.put(definition.id(), new QueueLeader(host, definition, states.get(definition.id())));
        }
    }

    public void drop(long queueId) {
        QueueLeader leader = leaders.remove(queueId);
        if (leader != null) {
            leader.stop(new Refusal(Reason.GONE, "the queue " + Text.quote(leader.name()) + " was deleted"));
        }
        host.ledger().append(new QueueChange.Dropped(queueId));
    }

    /** Forgets the consumers that pass the test, and takes back what they held unless it is prepared. */
    public void abandon(LongPredicate consumerIds) {
        leaders.values().forEach(leader -> leader.abandon(consumerIds));
    }

    /** Finishes deletions that a crash cut short. Later ids may belong to queues that this node has yet to hear of. */
    public void dropUndefined(long lastId) {
        states.ids().stream()
                .filter(id -> id <= lastId && !leaders.containsKey(id))
                .sorted()
                .forEach(this::drop);
    }

    public void stop(Refusal why) {
        leaders.values().forEach(leader -> leader.stop(why));
        leaders.clear();
    }
}
