package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.session.ClientQuotas;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.routing.Route;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The one list of what a publish or a commit may have to wait for. Each check costs a flag's read while it does not apply. */
public record Preconditions(
        Peers peers,
        Destinations destinations,
        Schemas schemas,
        Room room,
        LiveBackPressure subscribers,
        ClientQuotas quotas) {
    private static final long SUSPECTED_MILLIS = 50;

    /** Stands for a wait for room, which the client is told of and which {@link Room#pressure} ends. */
    static final Future<Void> NO_ROOM = Promise.<Void>promise().future();

    /**
     * Returns null if the step may start now, and otherwise when to ask again. If that future fails, the step fails.
     *
     * @param mayWait whether to wait for room and for the rate, rather than throw a refusal
     */
    @Nullable
    Future<?> firstUnmet(ClientSession session, Step step, boolean mayWait) {
        Loop loop = session.loop();
        SessionRouter router = step.publisher.router();
        List<Message> messages = step.messages();
        if (!peers.isLeased()) {
            return peers.leased(loop);
        }
        for (int i = 0; i < messages.size(); i++) {
            if (!destinations.exists(messages.get(i).address())) {
                return destinations.ensure(session, messages.get(i).address());
            }
            Future<Void> elsewhere = router.prepare(messages.get(i));
            if (elsewhere != null) {
                return elsewhere;
            }
        }
        Set<Long> suspected = peers.suspectedQueues();
        for (int i = 0; !suspected.isEmpty() && i < messages.size(); i++) {
            // A sender that names a queue must learn that it is gone, rather than have its message confirmed and
            // deleted.
            if (!(messages.get(i).address() instanceof Topic)
                    && router.route(messages.get(i)).queueIds().anyMatch(suspected::contains)) {
                return Calls.after(loop, SUSPECTED_MILLIS);
            }
        }
        Set<Long> silent = peers.suspectedIncarnations();
        for (int i = 0; !silent.isEmpty() && i < messages.size(); i++) {
            if (namesQueueOf(silent, messages.get(i), router)) {
                return Calls.after(loop, SUSPECTED_MILLIS);
            }
        }
        if (schemas.any() && !step.schemasChecked) {
            step.schemasChecked = true;
            Future<?> verdicts = schemas.prejudge(loop, messages, router::route);
            if (!verdicts.isComplete()) {
                return verdicts.otherwiseEmpty();
            }
        }
        if (lacksRoom(step)) {
            if (!mayWait) {
                Address log = step.batchLog();
                throw log != null ? room.refusal(log) : room.refusal(messages, router::route);
            }
            return NO_ROOM;
        }
        for (int i = 0; subscribers.any() && i < messages.size(); i++) {
            Route route = router.route(messages.get(i));
            if (subscribers.holds(route)) {
                return subscribers.pause(loop, route);
            }
        }
        long earlyMillis = quotas.charge(session, step.count(), !mayWait);
        return earlyMillis > 0 ? Calls.after(loop, earlyMillis) : null;
    }

    private static boolean namesQueueOf(Set<Long> incarnations, Message message, SessionRouter router) {
        return !(message.address() instanceof Topic)
                && Stream.concat(Stream.of(message.address()), router.route(message).named().stream())
                        .anyMatch(address -> incarnations.contains(GeneratedName.runOf(address.name())));
    }

    /** Messages for live subscribers alone take no room. */
    boolean lacksRoom(Step step) {
        Pressure pressure = room.pressure();
        if (!pressure.any()) {
            return false;
        }
        Address log = step.batchLog();
        return log != null
                ? room.lacks(log)
                : step.messages().stream()
                        .anyMatch(message ->
                                room.lacks(message, step.publisher.router().route(message))
                                        || room.lacksToRetain(message));
    }
}
