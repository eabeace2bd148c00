package io.crossdock.jms.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Cluster;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Quantities;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.ShardService;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.Transaction;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.jms.codec.StoredFormat;
import io.crossdock.jms.codec.Wire;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends one namespace's scheduled messages, on the owner of the shard that stores them. A message is published in the
 * transaction that moves its schedule on, so none is lost or doubled.
 */
public final class Scheduler implements ShardService {
    private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);

    /** It also looks by itself, for a schedule whose sender's node went before it could say so. */
    private static final long LOOK_MILLIS = 60_000;

    private static final long RETRY_MILLIS = 5_000;
    private static final long MAX_STORED_BYTES = 16 << 20;
    private static final String CHECK_ROOM = "room";
    private static final String LOOK = "look";
    private static final String REMOVE = "remove ";

    private final AdapterHost namespace;
    private final int shard;
    private final StoredFormat format;
    private final Map<String, Schedule> schedules = new HashMap<>();
    private final Map<String, Long> retryAtMillis = new HashMap<>();
    private Future<?> last = Futures.done();
    private Loop.@Nullable Timer timer;
    private long storedBytes;
    private long lookAtMillis;
    private boolean stopped;

    public Scheduler(AdapterHost namespace, int shard, StoredFormat format) {
        this.namespace = namespace;
        this.shard = shard;
        this.format = format;
    }

    private static Future<Void> call(AdapterHost namespace, String request) {
        Cluster cluster = namespace.cluster();
        return cluster.callService(
                        namespace.currentLoop(),
                        Wire.PROTOCOL,
                        cluster.shardOf(Schedule.GROUP),
                        request.getBytes(UTF_8))
                .mapEmpty();
    }

    public static Future<Void> checkRoom(AdapterHost namespace) {
        return call(namespace, CHECK_ROOM);
    }

    /** Call it once a new schedule is stored. */
    public static void added(AdapterHost namespace) {
        Futures.logFailure(call(namespace, LOOK), "start a schedule at once");
    }

    static Future<Void> remove(AdapterHost namespace, String id) {
        return call(namespace, REMOVE + id);
    }

    @Override
    public Future<Void> start() {
        wake();
        return Futures.done();
    }

    @Override
    public Future<byte[]> answer(byte[] request) {
        String text = new String(request, UTF_8);
        if (text.equals(CHECK_ROOM)) {
            return storedBytes < MAX_STORED_BYTES
                    ? Future.succeededFuture(new byte[0])
                    : Future.failedFuture(new Refusal(
                            Reason.FULL, "the schedules of a namespace may take " + Quantities.size(MAX_STORED_BYTES)));
        }
        Future<?> done = text.equals(LOOK)
                ? Futures.done()
                : inTurn(own -> own.state()
                        .write(List.of(StateChange.remove(Schedule.GROUP, text.substring(REMOVE.length())))));
        lookAtMillis = 0;
        wake();
        return done.map(new byte[0]);
    }

    /** One step at a time, or a schedule that is being removed could be stored again. */
    private Future<?> inTurn(Function<Session, Future<?>> step) {
        last = last.transform(earlier -> {
            if (stopped) {
                return Future.failedFuture(Refusal.unavailable("the scheduler is moving to another node"));
            }
            Session own = namespace.system(Wire.PROTOCOL);
            return step.apply(own).eventually(own::close);
        });
        return last;
    }

    private void wake() {
        Future<?> round = namespace.cluster().shardOf(Schedule.GROUP) != shard
                ? Futures.done()
                : inTurn(own -> look(own).compose(looked -> sendDue(own.loop())));
        Loop loop = namespace.currentLoop();
        round.onComplete(done -> {
            long nowMillis = loop.nowMillis();
            long waitMillis = schedules.keySet().stream()
                    .mapToLong(id -> dueAtMillis(id) - nowMillis)
                    .min()
                    .orElse(LOOK_MILLIS);
            cancelTimer();
            boolean here = namespace.cluster().shardOf(Schedule.GROUP) == shard;
            timer = stopped
                    ? null
                    : loop.schedule(
                            done.failed()
                                    ? RETRY_MILLIS
                                    : here ? Math.max(0, Math.min(waitMillis, LOOK_MILLIS)) : LOOK_MILLIS,
                            this::wake);
        });
    }

    private long dueAtMillis(String id) {
        return Math.max(requireNonNull(schedules.get(id)).nextMillis(), retryAtMillis.getOrDefault(id, 0L));
    }

    private Future<Void> look(Session own) {
        if (own.loop().steadyMillis() < lookAtMillis) {
            return Futures.done();
        }
        lookAtMillis = own.loop().steadyMillis() + LOOK_MILLIS;
        return own.state()
                .read(Schedule.GROUP)
                .onFailure(away -> lookAtMillis = 0)
                .map(stored -> {
                    schedules.keySet().retainAll(stored.keySet());
                    retryAtMillis.keySet().retainAll(stored.keySet());
                    stored.forEach((id, bytes) -> schedules.computeIfAbsent(id, unknown -> Schedule.read(bytes)));
                    storedBytes = stored.values().stream()
                            .mapToLong(bytes -> bytes.length)
                            .sum();
                    return null;
                });
    }

    private Future<Void> sendDue(Loop loop) {
        long nowMillis = loop.nowMillis();
        return Futures.forEach(
                schedules.keySet().stream().filter(id -> dueAtMillis(id) <= nowMillis).toList().stream(),
                id -> send(id, nowMillis));
    }

    private Future<?> send(String id, long nowMillis) {
        Schedule schedule = requireNonNull(schedules.get(id));
        return Futures.attempt(() -> {
                    Schedule next = schedule.afterSending(nowMillis);
                    Message message = schedule.message(format, id, nowMillis);
                    Session sender = namespace.actAs(
                            schedule.principal(), new Client(Wire.PROTOCOL, schedule.clientId(), "scheduler"));
                    sender.refuseWhenBlocked();
                    sender.createQueuesWith(JmsNames.QUEUE_SETTINGS);
                    return Futures.attempt(() -> {
                                Transaction both = sender.begin();
                                both.publish(message);
                                both.change(next == null ? StateChange.remove(Schedule.GROUP, id) : next.storedAs(id));
                                return both.commit();
                            })
                            .eventually(sender::close)
                            .onSuccess(sent -> schedules.compute(id, (key, former) -> next));
                })
                .onSuccess(sent -> retryAtMillis.remove(id))
                .onFailure(why -> {
                    if (retryAtMillis.put(id, nowMillis + RETRY_MILLIS) == null) {
                        LOG.warn(
                                "The schedule {} waits, since it cannot send: {}",
                                Text.quote(id),
                                Text.printable(Refusal.from(why).detail()));
                    }
                    // The commit may have been stored all the same, so the schedule is read again.
                    schedules.remove(id);
                    lookAtMillis = 0;
                });
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel();
        }
    }

    @Override
    public Future<Void> stop() {
        stopped = true;
        cancelTimer();
        return last.<Void>mapEmpty().otherwiseEmpty();
    }
}
