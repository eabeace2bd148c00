package io.crossdock.stream.coordinator;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.group.Groups;
import io.crossdock.stream.transaction.Transactions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The coordinators of groups and transactions. They share one loop, since a transaction commits a group's offsets. */
public final class Coordinators {
    private static final long TICK_MILLIS = 100;
    private static final long TIDY_MILLIS = 600_000;

    public final Groups groups;
    public final Transactions transactions;
    private final Loop loop;
    private final long idleMillis;
    private Loop.@Nullable Timer timer;
    private long tidiedMillis;
    private boolean stopped;

    public Coordinators(Session system, Settings settings, Map<String, Map<String, byte[]>> stored) {
        loop = system.loop();
        idleMillis = settings.get(StreamSettings.IDLE_RETENTION).toMillis();
        groups = new Groups(
                system, settings.get(StreamSettings.FIRST_REBALANCE_DELAY).toMillis(), stored);
        transactions = new Transactions(system, groups, stored);
        tidiedMillis = loop.steadyMillis();
        scheduleTick();
    }

    /** Runs a request on the coordinators' loop, from any loop. A refusal here means that storage has stopped. */
    public <T> Future<T> ask(Loop from, Function<Coordinators, Future<T>> request) {
        Promise<T> answer = Promise.promise();
        loop.execute(() -> {
            Futures.attempt(() -> request.apply(this))
                    .recover(failure -> Future.failedFuture(
                            failure instanceof Refusal ? Errors.COORDINATOR_NOT_AVAILABLE.exception() : failure))
                    .onComplete(result -> from.execute(() -> answer.handle(result)));
            scheduleTick();
        });
        return answer.future();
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

    public void stop() {
        stopped = true;
        if (timer != null) {
            timer.cancel();
        }
    }
}
