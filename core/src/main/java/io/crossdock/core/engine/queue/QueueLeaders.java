package io.crossdock.core.engine.queue;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Overview;
import io.crossdock.core.engine.catalog.QueueDefinition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The queues that a shard serves. */
public final class QueueLeaders {
    private static final Logger LOG = LoggerFactory.getLogger(QueueLeaders.class);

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
            noteLoss(leader);
            leader.stop(new Refusal(Reason.GONE, "the queue " + Text.quote(leader.name()) + " was deleted"));
        }
        host.accumulator().append(new QueueChange.Dropped(queueId));
    }

    /** Temporary queues end with messages all the time, so they are only counted. */
    private static void noteLoss(QueueLeader deleted) {
        long messages = deleted.backlog.waitingMessages();
        deleted.discarded(deleted.use.hasExpired() ? Discards.Cause.UNUSED_QUEUE : Discards.Cause.DELETED, messages);
        if (messages > 0 && deleted.definition().spec().kind() != QueueSpec.Kind.TEMPORARY) {
            LOG.info("The queue {} was deleted with {} waiting messages", Text.quote(deleted.name()), messages);
        }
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

    /** The deepest queues that hold anything, and then the sum of the others. */
    public List<Overview.Depth> depths(int limit) {
        List<Overview.Depth> all =
                leaders.values().stream().map(QueueLeader::depth).toList();
        List<Overview.Depth> depths = new ArrayList<>(all.stream()
                .filter(each -> each.messages() > 0)
                .sorted(Overview.Depth.DEEPEST_FIRST)
                .limit(limit)
                .toList());
        Set<Overview.Depth> named = Set.copyOf(depths);
        depths.add(
                all.stream().filter(each -> !named.contains(each)).reduce(Overview.Depth.NONE, Overview.Depth::plus));
        return depths;
    }

    public void stop(Refusal why) {
        leaders.values().forEach(leader -> leader.stop(why));
        leaders.clear();
    }
}
