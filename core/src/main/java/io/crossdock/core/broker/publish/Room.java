package io.crossdock.core.broker.publish;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.trace.Names;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Whether the disk and the queues have room for a message, and which of them has none. Any loop may call it. */
public record Room(Pressure pressure, Schemas schemas, Names names) {
    public boolean lacks(Message message, Route route) {
        return route.lacksRoom(pressure)
                || (pressure.any()
                        && schemas.any()
                        && schemas.deadLetterQueueIds(message, route)
                                .anyMatch(id -> pressure.holdsAll() || pressure.isFull(id)));
    }

    /** Says what holds these messages back. */
    public Refusal refusal(List<Message> messages, Function<Message, Route> routes) {
        return refusal(messages.stream().flatMapToLong(message -> {
            Route route = routes.apply(message);
            return LongStream.concat(route.queueIds(), schemas.deadLetterQueueIds(message, route));
        }));
    }

    public Refusal refusal(LongStream queueIds) {
        String cause = queueIds.filter(pressure::isFull)
                .mapToObj(names::of)
                .filter(Objects::nonNull)
                .findFirst()
                .map(Room::atItsShare)
                .orElse("the disk is below limits.minFreeDisk, or is behind with its writes");
        return Refusal.busy("publishers are held back: " + cause);
    }

    public static String atItsShare(String queue) {
        return "the queue " + Text.quote(queue) + " is at its share of the disk (limits.queueDiskPercent)";
    }
}
