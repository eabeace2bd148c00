package io.crossdock.core.broker.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.ClientMemory;
import io.crossdock.core.engine.memory.OutputShare;
import io.crossdock.core.engine.shard.Storage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/** What each loop has for work that no client's connection carries. Any loop may call it. */
public final class Background {
    private final Map<Loop, Executor> executors = new HashMap<>();
    private final Map<Loop, ClientMemory> accounts = new HashMap<>();

    public Background(List<TurnLoop> loops, Storage storage) {
        for (Loop loop : loops) {
            executors.put(
                    loop, storage.workers().apply("batches-" + executors.size()).reader());
            accounts.put(loop, storage.memory().open(loop));
        }
    }

    /** The thread that does a loop's slow checks, such as those of compressed batches. */
    public Executor executor(Loop loop) {
        return requireNonNull(executors.get(loop));
    }

    /** The memory for reads that must go on when the client that began them has gone. */
    public OutputShare memory(Loop loop) {
        return requireNonNull(accounts.get(loop)).output();
    }
}
