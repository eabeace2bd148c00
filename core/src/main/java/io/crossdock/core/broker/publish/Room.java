package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.disk.DiskQuota;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.retained.RetainedLeader;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.trace.Names;
import io.crossdock.core.engine.transaction.Work;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Whether the disk, the namespace and the queues have room for a message, and which of them has none. Any loop may call it. */
public record Room(Catalog catalog, Pressure pressure, DiskQuota quota, Schemas schemas, Names names) {
    public boolean lacks(Route route) {
        return route.lacksRoom(pressure, catalog.id());
    }

    public boolean lacks(Message message, Route route) {
        return lacks(route)
                || (pressure.any()
                        && schemas.any()
                        && schemas.deadLetterQueueIds(message, route)
                                .anyMatch(id -> pressure.holdsAll() || isAtQuota() || pressure.isFull(id)));
    }

    /** For a batch. */
    boolean lacks(Address log) {
        Share loan = catalog.loan(log);
        return pressure.holdsAll() || pressure.isFull((loan == null ? catalog : loan.from).id());
    }

    /** Clearing a retained message is a way back under the quota, so that passes. */
    boolean lacksToRetain(Message message) {
        return Work.isRetained(message) && (pressure.holdsAll() || (isAtQuota() && !RetainedLeader.clears(message)));
    }

    private boolean isAtQuota() {
        return pressure.isFull(catalog.id());
    }

    /** Says what holds these messages back. */
    public Refusal refusal(List<Message> messages, Function<Message, Route> routes) {
        LongStream queueIds = messages.stream().flatMapToLong(message -> {
            Route route = routes.apply(message);
            return LongStream.concat(route.queueIds(), schemas.deadLetterQueueIds(message, route));
        });
        return refusal(
                queueIds,
                messages.stream()
                        .anyMatch(message -> !routes.apply(message).hops().isEmpty()));
    }

    public Refusal refusal(Route route) {
        return refusal(route.queueIds(), !route.hops().isEmpty());
    }

    Refusal refusal(Address log) {
        return refusal(LongStream.empty(), catalog.loan(log) != null);
    }

    /** It names nothing of another namespace. */
    private Refusal refusal(LongStream queueIds, boolean crosses) {
        String cause = queueIds.filter(pressure::isFull)
                .mapToObj(names::of)
                .filter(Objects::nonNull)
                .findFirst()
                .map(Room::atItsShare)
                .orElseGet(() -> otherCause(crosses));
        return Refusal.busy("publishers are held back: " + cause);
    }

    private String otherCause(boolean crosses) {
        if (isAtQuota()) {
            return NamespaceSettings.reached(
                            Reason.BUSY, catalog.name(), NamespaceSettings.MAX_DISK, quota.limitBytes())
                    .detail();
        }
        return crosses && !pressure.holdsAll()
                ? "a share leads to a namespace that has no room"
                : "the disk is below limits.minFreeDisk, or is behind with its writes";
    }

    public static String atItsShare(String queue) {
        return "the queue " + Text.quote(queue) + " is at its share of the disk (limits.queueDiskPercent)";
    }
}
