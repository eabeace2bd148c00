package io.crossdock.cluster.incarnation;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.cluster.controller.Control;
import io.crossdock.cluster.controller.Request;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.cluster.link.Versions;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.catalog.DefinitionLog;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends this incarnation's changes of definitions to the controller in batches, and is owned by the definitions' loop.
 * It learns each outcome from the local catalog: a change was stored if the catalog applies its receipt.
 */
final class Proposer implements DefinitionLog {
    private static final Logger LOG = LoggerFactory.getLogger(Proposer.class);
    private static final long RETRY_MILLIS = 20;

    private final Loop loop;
    private final BrokerCatalog catalog;
    private final Control control;
    private final Links links;
    private final Versions versions;

    private final Map<Long, Promise<Boolean>> undecided = new HashMap<>();
    private List<Request.Proposal> waiting = new ArrayList<>();
    private Future<Void> lastSettled = Future.succeededFuture();
    private long lastSettledVersion = -1;
    private long lastId;
    private boolean sending;
    private volatile @Nullable Refusal ended;

    Proposer(Loop loop, BrokerCatalog catalog, Control control, Links links, Versions versions) {
        this.loop = loop;
        this.catalog = catalog;
        this.control = control;
        this.links = links;
        this.versions = versions;
        lastId = links.self << LiveIncarnations.ID_BITS;
    }

    @Override
    public Future<Boolean> commit(String key, DefinitionChange change) {
        if (ended != null) {
            return Future.failedFuture(ended);
        }
        Promise<Boolean> decided = Promise.promise();
        undecided.put(++lastId, decided);
        waiting.add(new Request.Proposal(lastId, key, catalog.version(), Binary.encode(change::write)));
        sendWaiting();
        return decided.future();
    }

    private void sendWaiting() {
        if (sending || waiting.isEmpty()) {
            return;
        }
        sending = true;
        List<Request.Proposal> batch = waiting;
        waiting = new ArrayList<>();
        send(batch)
                .andThen(sent -> {
                    sending = false;
                    if (ended == null) {
                        sendWaiting();
                    }
                })
                .compose(versions::reached)
                .onSuccess(done -> batch.forEach(proposal -> decide(proposal.id(), false)))
                .onFailure(failure -> batch.forEach(proposal -> fail(proposal.id(), failure)));
    }

    private void fail(long proposalId, Throwable failure) {
        Promise<Boolean> decided = undecided.remove(proposalId);
        if (decided != null) {
            decided.fail(Refusal.from(failure));
        }
    }

    private Future<Long> send(List<Request.Proposal> batch) {
        return ended != null
                ? Future.failedFuture(ended)
                : control.askController(loop, new Request.Propose(control.node(), links.self, batch))
                        .recover(failure -> {
                            LOG.debug("Cannot propose definitions yet: {}", failure.getMessage());
                            return Calls.after(loop, RETRY_MILLIS).compose(due -> send(batch));
                        });
    }

    /** The catalog is in the middle of a batch, so the promise completes in a later task. */
    void decide(long proposalId, boolean stored) {
        Promise<Boolean> decided = undecided.remove(proposalId);
        if (decided != null) {
            loop.execute(() -> decided.complete(stored));
        }
    }

    @Override
    public Future<Void> settled() {
        if (catalog.version() != lastSettledVersion) {
            lastSettledVersion = catalog.version();
            lastSettled = links.callAll(loop, links.others(), lastSettledVersion, new Packet.Reach());
        }
        return lastSettled.compose(all -> ended == null ? Future.succeededFuture() : Future.failedFuture(ended));
    }

    void end(Refusal why) {
        ended = why;

        List<Promise<Boolean>> unknown = List.copyOf(undecided.values());
        undecided.clear();
        unknown.forEach(decided -> decided.fail(why));
    }
}
