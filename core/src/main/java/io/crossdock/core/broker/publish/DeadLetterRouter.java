package io.crossdock.core.broker.publish;

import io.crossdock.api.Address;
import io.crossdock.api.DeadLetterHistory;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.broker.session.LimitChecks;
import io.crossdock.core.broker.session.NewNames;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.ShardInterests;
import io.crossdock.core.engine.disk.DiskQuota;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.Discards;
import io.crossdock.core.engine.queue.QueueHost;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.routing.Destination;
import io.crossdock.core.engine.routing.Guard;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.routing.Router;
import io.crossdock.core.engine.shard.ResidentCommand;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does for a queue's leader what lies beyond its shard, which is mostly to route its dead letters. Any loop may call it. */
public record DeadLetterRouter(
        Destinations destinations,
        Catalog catalog,
        Router router,
        Shards shards,
        Permissions permissions,
        Room room,
        LimitChecks limits,
        Watch watch,
        Discards discards)
        implements QueueHost.Neighbours {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterRouter.class);

    @Override
    public long namespace() {
        return catalog.id();
    }

    @Override
    public Future<Boolean> defineInterests(Loop from, ShardInterests next) {
        return destinations.definitions().defineInterests(from, next);
    }

    @Override
    public @Nullable Guard guard(Topic topic, @Nullable String log) {
        Guard guard = new OwnersGuard(permissions, catalog);
        LogDefinition source = log == null ? null : catalog.log(log);
        if (!permissions.isReceivable(topic) || (log != null && source == null)) {
            return null;
        }
        return source == null ? guard : guard.forRecordsOf(source);
    }

    @Override
    public DiskQuota disk() {
        return room.quota();
    }

    @Override
    public boolean hasQueue(String name) {
        return catalog.exists(new Address.Queue(name));
    }

    /** The target is created whatever {@code autoCreate} says, since the message has nowhere else to go. */
    @Override
    public Future<Void> move(
            Loop from, QueueDefinition source, Removal removal, long epoch, Message message, String target, Owner as) {
        return Calls.attempt(() -> {
            Address address = new Address.Queue(target);
            new NewNames(catalog).checkOwn(target);
            // A target that comes from the broker's or an administrator's defaults needs no grant, since the owner did
            // not choose it.
            String named = source.policy().deadLetterQueue();
            boolean byDefault = target.equals(QueueSettings.DEAD_LETTER_QUEUE.defaultValue())
                    ? named.isEmpty() || named.equals(target)
                    : named.equals(target) && !source.spec().settings().has(QueueSettings.DEAD_LETTER_QUEUE);
            if (byDefault) {
                permissions.of(as).checkNotDenied(Action.SEND, address);
            } else {
                permissions.of(as).check(Action.SEND, address);
            }
            Owner maker = new Owner(Permissions.SYSTEM, "", as.protocol(), as.incarnation());
            boolean create = !catalog.exists(address) && !Destinations.isReserved(target);
            Future<Void> created =
                    create ? destinations.create(from, byDefault ? maker : as, address, Settings.NONE) : Futures.done();
            return created.compose(ready -> find(from, target, message, !named.equals(target)))
                    .compose(queue -> {
                        requireRoom(source, LongStream.of(queue.id()));
                        Work work = new Work();
                        work.add(source.shard(), new Op.Move(removal, epoch));
                        work.add(queue.shard(), new Op.Enqueue(message, new long[] {queue.id()}));
                        return shards.commit(from, work).mapEmpty();
                    });
        });
    }

    /**
     * A resident queue takes its own dead letters back, but is no other queue's dead-letter queue. Its name may since have gone to
     * another user, who must not get what it could not have subscribed to.
     */
    private Future<Destination.ToQueue> find(Loop from, String name, Message message, boolean mayBeResident) {
        if (!mayBeResident || catalog.queue(name) != null || !Destinations.isReserved(name)) {
            QueueDefinition queue = catalog.requireQueue(name);
            return Future.succeededFuture(new Destination.ToQueue(queue.id(), queue.shard()));
        }
        int shard = shards.placement().of(name);
        return shards.get(shard)
                .ask(from, new ResidentCommand.Find(catalog.id(), name, false))
                .map(found -> new Destination.ToQueue(
                        found.filter(queue -> permissions.mayReceive(queue.owner(), message.address())
                                        && !permissions.withholds(queue.owner(), message.address()))
                                .orElseThrow(() -> Refusal.notFound("there is no queue " + Text.quote(name)))
                                .id(),
                        shard));
    }

    @Override
    public Future<Boolean> forward(Loop from, QueueDefinition source, Removal removal, long epoch, Message message) {
        return Calls.attempt(() -> {
            Access owner = new Access(catalog, permissions.of(source.owner()));
            Route found = router.route(message, permissions::isReceivable);
            if (isAdministratorsChoice(source)) {
                owner.rights().checkNotDenied(Action.SEND, message.address());
                found.named().forEach(named -> owner.rights().checkNotDenied(Action.SEND, named));
            } else {
                owner.checkSend(message.address());
                owner.checkRoute(found);
            }
            Route route = found.withoutQueues(cycle(message));
            requireRoom(source, route.queueIds());
            if (route.hops().stream().anyMatch(hop -> hop.route().lacksRoom(room.pressure(), hop.namespace()))) {
                throw room.refusal(route);
            }
            limits.copiesForLogs(route.furtherLogsBytes(message));
            Work work = new Work();
            work.add(source.shard(), new Op.Move(removal, epoch));
            work.store(message, route, 0);
            return shards.commit(from, work).map(stored -> {
                route.deliverLive(message, from);
                return route.isSurelyStored() || stored.routed() || route.isLive();
            });
        });
    }

    /** The way that a policy or the defaults give to dead letters needs no grant, since the queue's owner did not choose it. */
    private static boolean isAdministratorsChoice(QueueDefinition source) {
        Settings own = source.spec().settings();
        return !own.has(QueueSettings.DEAD_LETTER_EXCHANGE) && !own.has(QueueSettings.DEAD_LETTER_KEY);
    }

    /** A queue that takes its own message back grows no larger by it. */
    private void requireRoom(QueueDefinition source, LongStream targetIds) {
        Pressure pressure = room.pressure();
        targetIds
                .filter(id -> pressure.any() && id != source.id() && pressure.isFull(id))
                .mapToObj(watch.names()::of)
                .filter(Objects::nonNull)
                .findFirst()
                .ifPresent(full -> {
                    throw Refusal.busy(Room.atItsShare(full));
                });
    }

    /** The queues that a dead letter has left since a consumer last rejected it, among which it would circle for ever. */
    private Set<Long> cycle(Message message) {
        return DeadLetterHistory.of(message).stream()
                .takeWhile(entry -> !entry.reason().equals("rejected"))
                .flatMap(entry -> Stream.ofNullable(catalog.queue(entry.queue())))
                .map(QueueDefinition::id)
                .collect(Collectors.toSet());
    }

    @Override
    public void deleteUnused(Loop from, QueueDefinition queue) {
        String name = Text.quote(queue.name());
        Future<?> deleted = queue.isResident()
                ? shards.get(queue.shard()).ask(from, new ResidentCommand.Delete(queue.id()))
                : destinations.definitions().deleteQueue(from, queue);
        deleted.onSuccess(done -> LOG.info("Deleted the unused queue {}", name));
        Futures.logFailure(deleted, "delete the unused queue " + name);
    }

    @Override
    public Future<Void> setAside(Loop from, QueueDefinition queue, long maxBytes) {
        return destinations.setAside(from, queue, maxBytes);
    }
}
