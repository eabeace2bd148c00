package io.crossdock.core.broker.transaction;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.Transaction;
import io.crossdock.core.broker.publish.Publisher;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.memory.Allowance;
import io.crossdock.core.engine.memory.MemoryQuota;
import io.crossdock.core.engine.routing.RouteCache;
import io.crossdock.core.engine.transaction.GroupCommit;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What outlasts one transaction of a session: the memory that its open ones hold, and the branches that it may resolve. */
public final class SessionTransactions {
    /**
     * Some ordinary sends are transactions too, so this much is allowed even while others' transactions fill the pool.
     */
    private static final int FREE_BYTES = 64 << 10;

    private final Shards shards;
    private final Routing routing;
    private final Publisher publisher;
    private final ClientSession session;
    private final Allowance memory;
    private final @Nullable Allowance quota;
    private long gatheredBytes;
    private @Nullable GroupCommit groups;
    private boolean lastInGroup;

    public SessionTransactions(Shards shards, Routing routing, Publisher publisher, ClientSession session) {
        this.shards = shards;
        this.routing = routing;
        this.publisher = publisher;
        this.session = session;
        memory = new Allowance(session.host().budget().transactions, FREE_BYTES);
        MemoryQuota part = session.host().memoryQuota();
        quota = part == null ? null : new Allowance(part.transactions, FREE_BYTES);
    }

    public Transaction begin() {
        return session.hold(new OpenTransaction(this, shards, session, publisher));
    }

    /** The session keeps its locks until the groups have finished, since the next holder would read what may yet change. */
    GroupCommit groups() {
        if (groups == null) {
            groups = new GroupCommit(shards.coordinator(), session.loop());
            session.<ClientSession.Resource>hold(groups::finished);
        }
        return groups;
    }

    /** Notes how a commit starts, and returns whether the last one started the other way. Either could overtake the other. */
    boolean changesWay(boolean inGroup) {
        boolean changes = inGroup != lastInGroup;
        lastInGroup = inGroup;
        return changes;
    }

    /** Counts what its open transactions hold, or with a negative size gives that back. */
    void gather(long sizeBytes) {
        session.limits().openTransactions(gatheredBytes + sizeBytes);
        if (quota != null && !quota.hold(gatheredBytes + sizeBytes)) {
            throw Refusal.busy("open transactions fill " + quota.limitName());
        }
        if (!memory.hold(gatheredBytes + sizeBytes)) {
            Optional.ofNullable(quota).ifPresent(part -> part.hold(gatheredBytes));
            throw Refusal.busy("open transactions fill " + memory.limitName());
        }
        gatheredBytes += sizeBytes;
    }

    public Future<List<String>> preparedBranches() {
        return shards.coordinator()
                .branches(session.loop(), shards.placement().namespace())
                .map(branches -> branches.entrySet().stream()
                        .filter(branch -> mayResolveFor(branch.getValue().user()))
                        .map(Map.Entry::getKey)
                        .toList());
    }

    public Future<Void> resolve(String branch, boolean commit) {
        Future<List<Message>> ended = onBranch(
                        branch,
                        () -> shards.coordinator()
                                .resolveBranch(
                                        session.loop(),
                                        shards.placement().namespace(),
                                        branch,
                                        commit,
                                        this::mayResolveFor))
                .andThen(resolved -> announce(resolved.succeeded() ? resolved.result() : List.of()));
        return shards.unlessAway(session.loop(), shards.indexes(), ended).mapEmpty();
    }

    /** Only one session at a time may prepare or resolve a branch. */
    <T> Future<T> onBranch(String branch, Supplier<Future<T>> work) {
        return session.exclusively("core/branch/" + branch, work);
    }

    private void announce(List<Message> messages) {
        RouteCache routes = routing.routes(session.loop());
        for (Message message : messages) {
            publisher.deliverLive(message, routes.route((Topic) message.address(), message, null));
        }
    }

    private boolean mayResolveFor(String preparer) {
        return preparer.equals(session.user()) || session.rights().isAdmin();
    }
}
