package io.crossdock.stream.transaction;

import io.crossdock.api.Futures;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.codec.Stored;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.kafka.common.protocol.Errors;

/** The transactional ids of one shard, owned by the coordinators' loop. */
public final class Transactions {
    private static final int MAX_IDS = 1_000_000;

    private final Session system;
    private final int forcedPromotions;
    private final Partitions partitions;

    private final Map<String, TransactionalId> byId = new TreeMap<>();

    /** The ids that have an open transaction, or may be about to open one. */
    private final Set<TransactionalId> active = new LinkedHashSet<>();

    public Transactions(Session system, int forcedPromotions, Map<String, Map<String, byte[]>> stored) {
        this.system = system;
        this.forcedPromotions = forcedPromotions;
        this.partitions = Partitions.of(system);

        Stored.each(stored, TransactionalId.PREFIX, (id, values) -> ensure(id).restore(values));
        active.addAll(byId.values());
    }

    public Collection<TransactionalId> all() {
        return byId.values();
    }

    public Optional<TransactionalId> find(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    private TransactionalId ensure(String id) {
        return byId.computeIfAbsent(id, unused -> new TransactionalId(id, system.loop(), partitions, forcedPromotions));
    }

    public Future<TransactionalId.Status> init(String id, long producerId, short epoch, int timeoutMillis) {
        if (byId.size() >= MAX_IDS && !byId.containsKey(id)) {
            throw Errors.POLICY_VIOLATION.exception("this id's shard has " + MAX_IDS + " transactional ids already");
        }
        TransactionalId known = ensure(id);
        return known.inTurn(() -> known.init(producerId, epoch, timeoutMillis));
    }

    public Future<Void> inTurn(String id, Function<TransactionalId, Future<Void>> request) {
        TransactionalId known = find(id).orElseThrow(Errors.INVALID_PRODUCER_ID_MAPPING::exception);
        active.add(known);
        return known.inTurn(() -> request.apply(known));
    }

    /** Completes once every request so far has ended. */
    public Future<Void> settled() {
        return Futures.settled(byId.values().stream()
                .filter(TransactionalId::isBusy)
                .map(TransactionalId::last)
                .toList());
    }

    public void abortOverdue() {
        active.removeIf(known -> !known.isBusy() && known.status().state() != TransactionalId.State.ONGOING);
        for (TransactionalId known : active) {
            if (!known.isBusy() && known.isOverdue()) {
                Futures.logFailure(known.inTurn(known::abortOverdue), "abort an overdue Kafka transaction");
            }
        }
    }

    public void deleteIdleSince(long timeMillis) {
        List<String> idle = byId.values().stream()
                .filter(known -> !known.isBusy()
                        && !active.contains(known)
                        && known.status().sinceMillis() <= timeMillis)
                .map(known -> known.id)
                .toList();
        for (String id : idle) {
            byId.remove(id);
            Futures.logFailure(
                    system.state().write(List.of(StateChange.clear(TransactionalId.PREFIX + id))),
                    "delete an idle transactional id");
        }
    }
}
