package io.crossdock.core.engine.queue;

import io.crossdock.api.Futures;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.ShardInterests;
import io.crossdock.core.engine.resident.Residents;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the routers told of what one namespace's resident queues on this shard want. Owned by the shard's loop.
 *
 * <p>A filter is in the catalog, on every node, before a subscription that needs it is stored. So the interests that a new
 * leader finds cover all that it holds. It must still write them once itself before it relies on them, since a change that
 * its predecessor had proposed could otherwise come later and take a filter away. And before it writes over another's version,
 * it commits a batch, which a deposed leader cannot do.
 *
 * <p>Filters that no subscription needs any more are found by a pass over the queues, some at a time.
 */
final class InterestKeeper {
    private static final int ROWS_IN_STEP = 1_000;
    private static final int SMALL_CROWD = 16;

    private final QueueHost host;
    private final QueueHost.Neighbours namespace;
    private final Residents residents;
    private final Map<TopicFilter, Integer> missing = new LinkedHashMap<>();
    private final Map<Long, ShardInterests.Full> full = new TreeMap<>();

    /** The last version that this leader wrote, which every node has. */
    private @Nullable ShardInterests own;

    private @Nullable ShardInterests proposed;
    private @Nullable Promise<Void> nextWrite;
    private boolean writing;

    /** The version at which a batch has shown that this node still led. */
    private long confirmedVersion = -1;

    private boolean passDue = true;

    /** A leader's first pass reads every queue, since a catalog that was recovered may lack filters that the shard needs. */
    private boolean checked;

    private @Nullable Pass pass;

    /** The filters of one version for which no subscription has been seen so far. */
    private static final class Pass {
        final Set<TopicFilter> unused = new HashSet<>();
        long version;
        String after = "";
        boolean begun;
        boolean ended;
    }

    InterestKeeper(QueueHost host, QueueHost.Neighbours namespace, Residents residents) {
        this.host = host;
        this.namespace = namespace;
        this.residents = residents;
        own = host.accumulator().isReplicated() ? null : stored();
    }

    private ShardInterests stored() {
        return namespace.catalog().interests(host.shard());
    }

    private boolean isOwn(ShardInterests interests) {
        return own != null && own.version() == interests.version();
    }

    /**
     * Call it before a message is matched. A deposed leader lacks its successor's subscriptions, and must not answer that
     * nothing took the message. The successor has written the interests, so a strange version needs a commit.
     */
    void beforeMatch() {
        ShardInterests now = stored();
        if (now.version() != confirmedVersion
                && !isOwn(now)
                && host.accumulator().isReplicated()) {
            host.accumulator().synced().onSuccess(done -> confirmedVersion = now.version());
        }
    }

    /** Null if subscriptions with these filters may be stored now. Otherwise ask again once the result has completed. */
    @Nullable
    Future<Void> cover(List<TopicFilter> filters) {
        boolean covered = true;
        for (TopicFilter filter : filters) {
            markUsed(filter);
            if (!(writing || isOwn(stored()))
                    || find(own, filter) == null
                    || (proposed != null && find(proposed, filter) == null)) {
                missing.putIfAbsent(filter, 1);
                covered = false;
            }
        }
        return covered ? null : write();
    }

    private static ShardInterests.@Nullable Wanted find(@Nullable ShardInterests interests, TopicFilter filter) {
        for (ShardInterests.Wanted each : interests == null ? List.<ShardInterests.Wanted>of() : interests.wanted()) {
            if (FilterCover.covers(each.filter(), filter)) {
                return each;
            }
        }
        return null;
    }

    /** The routers hear of a crowd each time that it has grown fourfold. */
    void subscribed(TopicFilter filter, int crowd) {
        ShardInterests.Wanted known = crowd < SMALL_CROWD ? null : find(stored(), filter);
        if (known != null && crowd > 2L * known.crowd()) {
            missing.put(filter, (int) Math.min(Integer.MAX_VALUE, 2L * crowd));
            write();
        }
    }

    void setFull(long queueId, ShardInterests.@Nullable Full queue) {
        if (!Objects.equals(queue, queue == null ? full.remove(queueId) : full.put(queueId, queue))) {
            write();
        }
    }

    private Future<Void> write() {
        Promise<Void> next = nextWrite;
        if (next == null) {
            next = Promise.promise();
            nextWrite = next;
            host.loop().execute(this::writeNext);
        }
        return next.future();
    }

    private void writeNext() {
        Promise<Void> done = nextWrite;
        if (done == null || writing) {
            return;
        }
        ShardInterests base = stored();
        own = isOwn(base) ? own : null;
        writing = true;
        (own != null ? host.accumulator().applied() : host.accumulator().synced())
                .transform(leads -> {
                    nextWrite = null;
                    return leads.failed() ? Future.<Void>failedFuture(leads.cause()) : propose(base);
                })
                .onComplete(result -> {
                    writing = false;
                    proposed = null;
                    done.handle(result);
                    writeNext();
                });
    }

    private Future<Void> propose(ShardInterests base) {
        Map<TopicFilter, Integer> filters = new LinkedHashMap<>();
        base.wanted().forEach(each -> filters.put(each.filter(), each.crowd()));
        Pass current = pass != null && pass.version == base.version() ? pass : null;
        if (current != null && current.ended) {
            filters.keySet().removeAll(current.unused);
            pass = null;
        }
        missing.forEach((filter, crowd) -> FilterCover.add(filters, filter, crowd));
        missing.clear();
        ShardInterests next = new ShardInterests(
                host.shard(),
                base.version() + 1,
                filters.entrySet().stream()
                        .map(each -> new ShardInterests.Wanted(each.getKey(), each.getValue()))
                        .toList(),
                List.copyOf(full.values()));
        if (own != null && next.wanted().equals(base.wanted()) && next.full().equals(base.full())) {
            return Futures.done();
        }
        proposed = next;
        return namespace.defineInterests(host.loop(), next).map(written -> {
            own = written ? next : null;
            passDue |= !written;
            if (written && current != null) {
                current.version = next.version();
            }
            return null;
        });
    }

    void unsubscribed() {
        passDue = true;
    }

    private void markUsed(TopicFilter filter) {
        if (pass != null && !pass.unused.isEmpty()) {
            pass.unused.removeIf(each -> FilterCover.covers(each, filter));
        }
    }

    /** Takes the next step of the pass, and repeats a write that has failed. */
    void tick() {
        ShardInterests now = stored();
        if (writing) {
            return;
        }
        if (pass != null && pass.version != now.version()) {
            pass = null;
            passDue = true;
        }
        Pass current = pass;
        if (current == null && passDue && !(checked && now.wanted().isEmpty())) {
            begin(now);
        } else if (current != null && current.begun && !current.ended) {
            step(current);
        } else if ((current != null && current.ended)
                || !missing.isEmpty()
                || !now.full().equals(List.copyOf(full.values()))) {
            write();
        }
    }

    private void begin(ShardInterests now) {
        Pass next = new Pass();
        next.version = now.version();
        now.wanted().forEach(each -> next.unused.add(each.filter()));
        pass = next;
        passDue = false;
        // The subscriptions that are on their way to the journal have marked nothing.
        host.accumulator().applied().onSuccess(done -> {
            next.begun = true;
            step(next);
        });
    }

    @SuppressWarnings("ReferenceEquality")
    private void step(Pass current) {
        if (current != pass) {
            return;
        }
        Iterator<Residents.Row> rows =
                residents.after(namespace.namespace(), current.after).iterator();
        for (int seen = 0; seen < ROWS_IN_STEP && rows.hasNext() && !(checked && current.unused.isEmpty()); ) {
            Residents.Row row = rows.next();
            List<Subscription> subscriptions = row.subscriptions();
            for (Subscription each : subscriptions) {
                markUsed(each.filter());
                if (!checked && find(stored(), each.filter()) == null) {
                    missing.putIfAbsent(each.filter(), 1);
                    write();
                }
            }
            seen += 1 + subscriptions.size();
            current.after = row.resident.name;
        }
        checked |= !rows.hasNext();
        if (checked && current.unused.isEmpty()) {
            pass = null;
        } else if (!rows.hasNext()) {
            current.ended = true;
            write();
        }
    }
}
