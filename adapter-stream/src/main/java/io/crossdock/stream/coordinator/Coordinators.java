package io.crossdock.stream.coordinator;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Cluster;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.group.Groups;
import io.crossdock.stream.transaction.Transactions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The coordinators of the groups and transactional ids that are stored on one shard. They share one loop. */
public final class Coordinators {
    private static final long TICK_MILLIS = 100;
    private static final long TIDY_MILLIS = 600_000;

    public final Groups groups;
    public final Transactions transactions;
    private final Loop loop;
    private final Cluster cluster;
    private final Set<Promise<?>> unanswered = new HashSet<>();
    private final long idleMillis;
    private Loop.@Nullable Timer timer;
    private long tidiedMillis;
    private boolean stopped;

    Coordinators(AdapterHost host, Session system, int shard, Map<String, Map<String, byte[]>> stored) {
        loop = system.loop();
        cluster = host.cluster();
        Settings settings = host.settings();
        idleMillis = settings.get(StreamSettings.IDLE_RETENTION).toMillis();
        groups = new Groups(system, shard, settings, stored);
        transactions = new Transactions(system, BrokerAdmin.of(host).forcedPromotions(), stored);
        tidiedMillis = loop.steadyMillis();
        scheduleTick();
    }

    /** Runs a request on the coordinators' loop, from any loop. A refusal here means that a shard cannot be reached. */
    public <T> Future<T> ask(Loop from, Function<Coordinators, Future<T>> request) {
        Promise<T> answer = Promise.promise();
        loop.execute(() -> {
            if (stopped) {
                answer.fail(Errors.NOT_COORDINATOR.exception());
                return;
            }
            unanswered.add(answer);
            Futures.attempt(() -> request.apply(this))
                    .recover(failure -> Future.failedFuture(
                            failure instanceof Refusal ? Errors.COORDINATOR_NOT_AVAILABLE.exception() : failure))
                    .onComplete(result -> {
                        if (unanswered.remove(answer)) {
                            answer.handle(result);
                        }
                    });
            scheduleTick();
        });
        return Futures.on(from, answer.future());
    }

    /** Passes a group's offsets to the coordinator of their transaction, which may be on another node. */
    public Future<Void> offer(OffsetOffer offer) {
        Future<Void> taken = new CoordinatorCalls(cluster, loop).offer(offer);
        groups.pendingUntil(taken, offer.group(), offer.offsets());
        return taken;
    }

    private void scheduleTick() {
        if (timer == null
                && !stopped
                && !(groups.all().isEmpty() && transactions.all().isEmpty())) {
            timer = loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    private void tick() {
        timer = null;
        scheduleTick();
        long nowMillis = loop.nowMillis();
        groups.tick();
        transactions.abortOverdue();
        if (loop.steadyMillis() - tidiedMillis >= (idleMillis > 0 ? Math.min(idleMillis, TIDY_MILLIS) : TIDY_MILLIS)) {
            tidiedMillis = loop.steadyMillis();
            groups.dropOffsetsOfDeletedTopics();
            if (idleMillis > 0) {
                groups.deleteIdleSince(nowMillis - idleMillis);
                transactions.deleteIdleSince(nowMillis - idleMillis);
            }
        }
    }

    /** Sends the waiting clients to the next coordinator, and completes once nothing more can be written from here. */
    Future<Void> stop() {
        stopped = true;
        if (timer != null) {
            timer.cancel();
        }
        List<Promise<?>> waiting = List.copyOf(unanswered);
        unanswered.clear();
        waiting.forEach(answer -> answer.fail(Errors.NOT_COORDINATOR.exception()));
        groups.stop();
        return transactions.settled();
    }
}
