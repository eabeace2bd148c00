package io.crossdock.core.broker.log;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogStart;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.publish.Room;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.LimitChecks;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.loop.Alarm;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.routing.RouteCache;
import io.crossdock.core.engine.shard.ShardCursors;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Publishes what is appended to a log by name on its home topic. While nobody listens, or the log has that turned off,
 * the cursor advances without reading. A cursor that guards no stored copy is written only now and then, unsynced.
 */
public final class HomePump extends LogPump {
    /** Makes the pump of a log from its stored cursors. */
    public interface Factory {
        HomePump create(Loop loop, LogDefinition log, Map<String, byte[]> stored);
    }

    private static final long SAVE_DELAY_MILLIS = 250;
    private static final long MAX_COPIES_BYTES = 2 << 20;

    private final Routing routing;
    private final Schemas schemas;
    private final Room room;
    private final Permissions permissions;
    private final LimitChecks limits;
    private final Watch watch;
    private final RouteCache routes;

    private final Address.Log address;
    private final Topic topic;
    private final String group;
    private final Set<Integer> unsaved = new TreeSet<>();
    private final Alarm save;
    private boolean committing;

    public HomePump(
            Context context,
            Routing routing,
            Schemas schemas,
            Room room,
            Permissions permissions,
            LimitChecks limits,
            Watch watch,
            Loop loop,
            LogDefinition log,
            Map<String, byte[]> stored) {
        super(
                context,
                loop,
                log,
                LogQuery.of(log.name(), LogStart.EARLIEST),
                stored,
                "The home topic of the log " + log.name());
        this.routing = routing;
        this.schemas = schemas;
        this.room = room;
        this.permissions = permissions;
        this.limits = limits;
        this.watch = watch;
        this.routes = routing.routes(loop);
        this.address = new Address.Log(log.name());
        this.topic = HomeTopic.of(log.name());
        this.group = ShardCursors.homeGroup(log.id());
        this.save = new Alarm(loop, this::save);
    }

    @Override
    Future<Void> ready() {
        // Live subscribers on other loops have had the last page once those loops answer.
        return isHeard()
                ? routing.catchUp(loop)
                        .compose(caughtUp -> routing.backPressure().room(loop, routes.routeOfAny(topic)))
                : Future.succeededFuture();
    }

    private boolean isHeard() {
        return routes.routeOfAny(address).reaches(this::mayCapture) && permissions.letsPublish(cursors.log());
    }

    private boolean mayCapture(LogDefinition other) {
        return other.id() != cursors.log().id() && other.spec().settings().get(LogSettings.CAPTURE_LOGS);
    }

    @Override
    Future<LogPage> carry(int partition) {
        if (isHeard()) {
            return read(partition).compose(page -> {
                List<LogRecord> records = page.records().stream()
                        .filter(record -> !record.captured())
                        .toList();
                List<Message> messages = records.stream()
                        .map(record ->
                                record.message().toBuilder().address(topic).build())
                        .map(message -> watch.spans().isOn() ? watch.spans().republishing(message) : message)
                        .toList();
                return schemas.prejudge(loop, schemas.any() ? messages : List.of(), this::route)
                        .compose(judged -> {
                            List<Route> fitting = routeWhatFits(messages);
                            int count = fitting.size();
                            LogPage part = count == messages.size()
                                    ? page
                                    : new LogPage(
                                            records.subList(0, count),
                                            records.get(count).offset(),
                                            page.endOffset());
                            return publish(partition, part, messages, fitting).map(part);
                        });
            });
        }
        // Whoever subscribed before the end was looked up must get what lies before that end.
        return cursors.skip(partition)
                .compose(page -> isHeard()
                        ? carry(partition)
                        : saveLater(partition, page).map(page));
    }

    private Route route(Message message) {
        return routes.route(address, message, null).withLogs(this::mayCapture);
    }

    /** Each capturing log takes a copy, and a page is written at once, so a page ends early if there are many. */
    private List<Route> routeWhatFits(List<Message> messages) {
        List<Route> fitting = new ArrayList<>(messages.size());
        long copiesBytes = 0;
        for (Message message : messages) {
            Route route = route(message);
            copiesBytes += route.furtherLogsBytes(message);
            if (copiesBytes > MAX_COPIES_BYTES && !fitting.isEmpty()) {
                break;
            }
            limits.copiesForLogs(route.furtherLogsBytes(message));
            fitting.add(route);
        }
        return fitting;
    }

    /** Publishes as many of the messages as have a route. */
    private Future<Void> publish(int partition, LogPage page, List<Message> messages, List<Route> fitting) {
        Work work = new Work();
        work.add(cursors.log().shards().get(partition), ShardCursors.put(group, partition, page.nextOffset()));
        List<Runnable> live = new ArrayList<>();
        boolean stored = false;
        for (int i = 0; i < fitting.size(); i++) {
            Message message = messages.get(i);
            Route whole = fitting.get(i);
            if (room.lacks(message, whole)) {
                throw room.refusal(List.of(message), same -> whole);
            }
            Route route = schemas.screen(message, whole, false, work, loop.nowMillis(), watch.spans());
            work.store(message, route, 0, null, cursors.log().name());
            stored |= whole.isStored() || !route.equals(whole) || schemas.stops(message);
            live.add(() -> route.deliverRecord(message, address, loop));
            if (watch.isOn()) {
                watch.republished(loop, cursors.log().name(), message, route);
            }
            if (watch.spans().isOn()) {
                watch.spans().routed(message, route);
            }
            routing.crossings().noteArrivals(loop, route);
        }
        committing = stored;
        return (stored ? shards.commit(loop, work).<Void>mapEmpty() : saveLater(partition, page)).andThen(done -> {
            committing = false;
            if (done.succeeded()) {
                live.forEach(Runnable::run);
            }
        });
    }

    private Future<Void> saveLater(int partition, LogPage page) {
        if (page.nextOffset() > cursors.nextOffset(partition)) {
            unsaved.add(partition);
            save.ringBy(loop.steadyMillis() + SAVE_DELAY_MILLIS);
        }
        return Future.succeededFuture();
    }

    private void save() {
        if (committing) {
            // This write would land after the commit's own cursor, and move the cursor back.
            save.ringBy(loop.steadyMillis() + SAVE_DELAY_MILLIS);
            return;
        }
        for (int partition : unsaved) {
            Op cursor = ShardCursors.put(group, partition, cursors.nextOffset(partition));
            shards.get(cursors.log().shards().get(partition)).publish(loop, List.of(cursor), outcome -> {});
        }
        unsaved.clear();
    }

    @Override
    Future<Void> stop() {
        return super.stop().andThen(stopped -> {
            save.cancel();
            save();
        });
    }
}
