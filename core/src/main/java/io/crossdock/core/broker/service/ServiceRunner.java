package io.crossdock.core.broker.service;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.ShardService;
import io.crossdock.core.broker.lock.Locks;
import io.crossdock.core.broker.lock.LoopLock;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one service of one shard running on this node, from {@link #start} until {@link #stop}. Owned by one loop.
 *
 * <p>An attempt waits for the service's lock, starts a new instance, and runs. It ends by stopping that instance and only
 * then releasing the lock. The lock of a node that has died is released once the shard refuses that node, so no two
 * instances ever write at once. An attempt that fails to start is followed by another.
 */
final class ServiceRunner {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceRunner.class);
    private static final long RETRY_MILLIS = 500;

    private final Loop loop;
    private final Locks locks;
    private final String name;
    private final int shard;
    private final Supplier<ShardService> instances;
    private @Nullable Attempt attempt;
    private Future<Void> lastEnded = Futures.done();
    private boolean failing;

    ServiceRunner(Loop loop, Locks locks, String name, int shard, Supplier<ShardService> instances) {
        this.loop = loop;
        this.locks = locks;
        this.name = name;
        this.shard = shard;
        this.instances = instances;
    }

    void start() {
        if (attempt == null) {
            Attempt next = new Attempt();
            attempt = next;
            lastEnded.onComplete(ended -> next.begin());
        }
    }

    Future<Void> stop() {
        Attempt last = attempt;
        attempt = null;
        if (last != null) {
            last.end();
        }
        return lastEnded;
    }

    /** The service once it runs, or empty if it is stopped first. It fails if the latest attempt has. */
    Future<Optional<ShardService>> running() {
        return attempt == null ? Future.succeededFuture(Optional.empty()) : attempt.running.future();
    }

    void nodeLost() {
        if (attempt != null) {
            attempt.nodeLost();
        }
    }

    /** A shard that is away shows in the cluster's status, so only other causes are worth a warning. */
    private void report(Throwable failure) {
        Reason reason = Refusal.from(failure).reason();
        boolean passes = reason == Reason.UNAVAILABLE || reason == Reason.BUSY;
        String line = "The service " + name + " of shard " + shard + " will try again: " + failure.getMessage();
        if (failing || passes) {
            LOG.debug(line);
        } else {
            LOG.warn(line);
        }
        failing = true;
    }

    private final class Attempt {
        final Promise<Optional<ShardService>> running = Promise.promise();
        private @Nullable LoopLock lock;
        private @Nullable ShardService service;
        private Future<Void> starting = Futures.done();
        private boolean clearUpDue;
        private boolean ended;

        void begin() {
            if (ended) {
                return;
            }
            // The holder ignores the next owner's request, since it hears of the new leader by itself.
            lock = new LoopLock(
                    locks, loop, shard, "core/service/" + shard + "/" + name, Permissions.SYSTEM, true, () -> {});
            lock.request()
                    .compose(held -> startInstance())
                    .onSuccess(done -> started())
                    .onFailure(this::failed);
        }

        private Future<Void> startInstance() {
            if (!ended) {
                ShardService made = instances.get();
                service = made;
                starting = Calls.attempt(made::start);
            }
            return starting;
        }

        private void started() {
            failing = false;
            running.tryComplete(Optional.ofNullable(service));
        }

        private void failed(Throwable failure) {
            if (!ended) {
                report(failure);
                running.tryFail(failure);
                end();
                loop.schedule(RETRY_MILLIS, () -> {
                    if (attempt == this) {
                        attempt = null;
                        start();
                    }
                });
            }
        }

        void nodeLost() {
            if (clearUpDue) {
                return;
            }
            clearUpDue = true;
            running.future().onSuccess(found -> {
                clearUpDue = false;
                if (!ended) {
                    Calls.attempt(found.orElseThrow()::nodeLost).onFailure(failure -> {
                        report(failure);
                        loop.schedule(RETRY_MILLIS, this::nodeLost);
                    });
                }
            });
        }

        void end() {
            if (ended) {
                return;
            }
            ended = true;
            running.tryComplete(Optional.empty());
            Future<Void> earlier = lastEnded;
            lastEnded = starting.transform(done -> service == null ? earlier : Calls.attempt(service::stop))
                    .otherwiseEmpty()
                    .andThen(stopped -> Optional.ofNullable(lock).ifPresent(LoopLock::release));
        }
    }
}
