package io.crossdock.core.disk;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The reasons for which publishers wait. Any thread may use it. */
public final class Pressure {
    private final Set<Object> holdingAll = ConcurrentHashMap.newKeySet();
    private final Set<Long> fullQueues = ConcurrentHashMap.newKeySet();
    private final List<Runnable> waiting = new ArrayList<>();
    private volatile boolean any;

    /** The one check that a publish pays while all is well. */
    public boolean any() {
        return any;
    }

    public boolean holdsAll() {
        return !holdingAll.isEmpty();
    }

    public boolean isFull(long queueId) {
        return fullQueues.contains(queueId);
    }

    /** Returns whether that is a change. */
    public synchronized boolean holdAll(Object cause, boolean held) {
        return changed(held ? holdingAll.add(cause) : holdingAll.remove(cause), held);
    }

    public synchronized void setFull(long queueId, boolean full) {
        changed(full ? fullQueues.add(queueId) : fullQueues.remove(queueId), full);
    }

    /** Runs the task once, on any thread, when some reason ends. Check again after asking, since one may just have. */
    public synchronized void onRelief(Runnable task) {
        waiting.add(task);
    }

    private boolean changed(boolean changed, boolean worse) {
        any = !holdingAll.isEmpty() || !fullQueues.isEmpty();
        if (changed && !worse) {
            List<Runnable> tasks = List.copyOf(waiting);
            waiting.clear();
            tasks.forEach(Runnable::run);
        }
        return changed;
    }
}
