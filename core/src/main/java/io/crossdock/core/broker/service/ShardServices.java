package io.crossdock.core.broker.service;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.ShardService;
import io.crossdock.api.Text;
import io.crossdock.core.broker.lock.Locks;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The services of one namespace that this node can run, each of which runs for every shard that the node leads. Owned by the first loop. */
public final class ShardServices {
    private final Loop loop;
    private final Locks locks;
    private final Placement placement;
    private final Map<String, IntFunction<ServiceRunner>> byName = new LinkedHashMap<>();
    private final List<ServiceRunner> inCharge = new ArrayList<>();
    private final Set<Integer> led = new TreeSet<>();
    private final Promise<Void> allAdded = Promise.promise();

    private boolean stopped;

    ShardServices(Loop loop, Locks locks) {
        this.loop = loop;
        this.locks = locks;
        placement = locks.placement();
    }

    /** Completes once the service runs for each shard that this node leads now, and fails if one fails to start. */
    public Future<Void> add(String name, IntFunction<ShardService> instances) {
        Map<Integer, ServiceRunner> made = new HashMap<>();
        IntFunction<ServiceRunner> runners = index -> made.computeIfAbsent(
                index, shard -> new ServiceRunner(loop, locks, name, shard, () -> instances.apply(shard)));
        byName.put(name, runners);
        List<ServiceRunner> wanted = led.stream().map(runners::apply).toList();
        wanted.forEach(ServiceRunner::start);
        return Calls.forEach(wanted, ServiceRunner::running);
    }

    /**
     * Runs a task on whichever node first gets its lock, and there again after each loss of a node. That node keeps the
     * lock until it stops, since the task cannot be told to. The result completes if this node has run it.
     */
    public Future<Void> addInCharge(String name, Supplier<Future<Void>> task) {
        ShardService service = new ShardService() {
            @Override
            public Future<Void> start() {
                return task.get();
            }

            @Override
            public Future<Void> nodeLost() {
                return task.get();
            }
        };
        ServiceRunner runner =
                new ServiceRunner(loop, locks, name + "/in-charge", placement.homeOf(name), () -> service);
        inCharge.add(runner);
        runner.start();
        return runner.running().mapEmpty();
    }

    /** No more services will be added. Requests for the adapters' services wait for this. */
    public void setComplete() {
        allAdded.tryComplete();
    }

    void lead(int shard) {
        if (!stopped) {
            led.add(shard);
            of(shard).forEach(ServiceRunner::start);
        }
    }

    void resign(int shard) {
        led.remove(shard);
        of(shard).forEach(ServiceRunner::stop);
    }

    /** A node has gone, and its locks on this shard are free. */
    void nodeLost(int shard) {
        of(shard).forEach(ServiceRunner::nodeLost);
    }

    /** A node has gone, and its locks on every shard that can be reached are free. */
    void nodeLost() {
        inCharge.forEach(ServiceRunner::nodeLost);
    }

    private List<ServiceRunner> of(int shard) {
        return byName.values().stream().map(runners -> runners.apply(shard)).toList();
    }

    /** One service of a shard, once it runs. It is empty if this node turns out not to own the shard. */
    public Future<Optional<ShardService>> running(String name, int shard) {
        IntFunction<ServiceRunner> runners = byName.get(name);
        if (runners != null) {
            return runners.apply(shard).running();
        }
        return allAdded.future().isComplete()
                ? Future.failedFuture(Refusal.notFound("there is no service " + Text.quote(name)))
                : allAdded.future().compose(added -> running(name, shard));
    }

    /** As {@link #running(String, int)}, for all services of a shard. */
    public Future<Optional<List<ShardService>>> running(int shard) {
        return allAdded.future()
                .compose(added -> Calls.map(of(shard), ServiceRunner::running))
                .map(all -> all.contains(Optional.<ShardService>empty())
                        ? Optional.empty()
                        : Optional.of(all.stream().map(Optional::orElseThrow).toList()));
    }

    /** Puts a request to what {@code running} has found, if it has found anything. */
    public static <S, T> Future<Optional<T>> ask(Future<Optional<S>> running, Function<S, Future<T>> request) {
        return running.compose(found -> found.isEmpty()
                ? Future.succeededFuture(Optional.empty())
                : Calls.attempt(() -> request.apply(found.get())).map(Optional::of));
    }

    /** Stops every service for good. The locks of those that are in charge go with {@link #close}. */
    Future<Void> stop() {
        stopped = true;
        led.clear();
        setComplete();
        return Futures.forEach(
                IntStream.range(0, placement.shards()).mapToObj(this::of).flatMap(List::stream), ServiceRunner::stop);
    }

    /** Call it once the adapters have stopped. */
    Future<Void> close() {
        return Futures.forEach(
                Stream.concat(Stream.of(stop()), inCharge.stream().map(ServiceRunner::stop)), done -> done);
    }
}
