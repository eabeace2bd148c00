package io.crossdock.cluster.controller;

import io.crossdock.api.Loop;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.replication.ReplicatedLog;
import io.vertx.core.Future;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Controller} whenever this node leads the definitions. Any thread may call it. */
public final class ControllerHost {
    private final Loop loop;
    private final ReplicatedLog<CatalogReplica> log;
    private volatile @Nullable Controller controller;

    /** The loop is that of the definitions. */
    public ControllerHost(Loop loop, ReplicatedLog<CatalogReplica> log) {
        this.loop = loop;
        this.log = log;
    }

    /** If the definitions have no members yet, this node founds a cluster that waits for that many. */
    public void start(DataFolder.Format folder, LeaseTerms terms, Hello self, NodeSettings settings, int founders) {
        log.setListener((definitions, proposals, epoch) -> {
            Controller next = new Controller(definitions, proposals, folder, new Leases(terms, loop::steadyMillis));
            next.found(self, settings, founders);
            controller = next;
        });
    }

    /** A deposed leader may not know it yet, so a majority confirms the leadership unless the request stores something. */
    public Future<?> run(Request.ToController<?> request) {
        Controller current = controller;
        long term = log.leadingTerm();
        if (current == null || term < 0) {
            return notLeading();
        }
        return Calls.ask(loop, loop, () -> current.run(request))
                .compose(answer -> request instanceof Request.Propose
                        ? Future.succeededFuture(answer)
                        : log.confirmLead()
                                .compose(confirmed -> confirmed && log.leadingTerm() == term
                                        ? Future.succeededFuture(answer)
                                        : notLeading()));
    }

    private static <T> Future<T> notLeading() {
        return Future.failedFuture(new IOException("the node that was asked does not lead the definitions"));
    }
}
