package io.crossdock.core.broker.transaction;

import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.memory.Allowance;
import io.crossdock.core.engine.routing.RouteCache;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/** What outlasts one transaction of a session: the memory that its open ones hold, and the branches that it may resolve. */
public final class SessionTransactions {
    /** Some ordinary sends are transactions too, and others' large ones should not refuse those. */
    private static final int FREE_BYTES = 64 << 10;

    private final Node node;
    private final ClientSession session;
    private final Allowance memory;
    private long gatheredBytes;

    public SessionTransactions(Node node, ClientSession session) {
        this.node = node;
        this.session = session;
        memory = new Allowance(node.memory.transactions, FREE_BYTES);
    }

    /** Counts what its open transactions hold, or with a negative size gives that back. */
    void gather(long sizeBytes) {
        node.checks.openTransactions(gatheredBytes + sizeBytes);
        if (!memory.hold(gatheredBytes + sizeBytes)) {
            throw new Refusal(Reason.BUSY, "open transactions fill " + node.memory.transactions.limitName());
        }
        gatheredBytes += sizeBytes;
    }

    public Future<List<String>> preparedBranches() {
        return node.coordinator
                .branches(session.loop())
                .map(branches -> branches.entrySet().stream()
                        .filter(branch -> mayResolveFor(branch.getValue().user()))
                        .map(Map.Entry::getKey)
                        .toList());
    }

    public Future<Void> resolve(String branch, boolean commit) {
        return node.onBranch(
                        session.loop(),
                        branch,
                        () -> node.coordinator.resolveBranch(session.loop(), branch, commit, this::mayResolveFor))
                .andThen(resolved -> announce(resolved.succeeded() ? resolved.result() : List.of()))
                .mapEmpty();
    }

    private void announce(List<Message> messages) {
        RouteCache routes = node.routes(session.loop());
        for (Message message : messages) {
            session.publisher().deliverLive(message, routes.route((Topic) message.address(), message, null));
        }
    }

    private boolean mayResolveFor(String preparer) {
        return preparer.equals(session.user()) || session.rights().isAdmin();
    }
}
