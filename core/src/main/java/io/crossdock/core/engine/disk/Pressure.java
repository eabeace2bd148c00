package io.crossdock.core.engine.disk;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Back-pressure from disks and full queues: the reasons for which publishers wait. A namespace at its quota
 * counts as a full queue, under its own id. Any thread may use it. */
public final class Pressure {
    /** One node's reasons. */
    public record Reasons(boolean holdsAll, Set<Long> fullQueues) {
        public static final Reasons NONE = new Reasons(false, Set.of());
    }

    private final Set<Object> holdingAll = ConcurrentHashMap.newKeySet();
    private final Set<Long> fullQueues = ConcurrentHashMap.newKeySet();
    private final Map<Object, Reasons> elsewhere = new ConcurrentHashMap<>();
    private final List<Runnable> waiting = new ArrayList<>();
    private volatile boolean any;

    /** The one check that a publish pays while all is well. */
    public boolean any() {
        return any;
    }

    public boolean holdsAll() {
        return !holdingAll.isEmpty() || elsewhere.values().stream().anyMatch(Reasons::holdsAll);
    }

    public boolean isFull(long queueId) {
        return fullQueues.contains(queueId)
                || elsewhere.values().stream()
                        .anyMatch(other -> other.fullQueues().contains(queueId));
    }

    public Reasons own() {
        return new Reasons(!holdingAll.isEmpty(), Set.copyOf(fullQueues));
    }

    /** Returns whether that is a change. */
    public synchronized boolean holdAll(Object cause, boolean held) {
        return changed(held ? holdingAll.add(cause) : holdingAll.remove(cause), held);
    }

    public synchronized void setFull(long queueId, boolean full) {
        changed(full ? fullQueues.add(queueId) : fullQueues.remove(queueId), full);
    }

    public synchronized void setElsewhere(Object node, Reasons reasons) {
        elsewhere.compute(node, (same, old) -> reasons.equals(Reasons.NONE) ? null : reasons);
        changed(true, false);
    }

    /** Runs the task once, on any thread, when some reason ends. Check again after asking, since one may just have. */
    public synchronized void onRelief(Runnable task) {
        waiting.add(task);
    }

    private boolean changed(boolean changed, boolean worse) {
        any = !holdingAll.isEmpty() || !fullQueues.isEmpty() || !elsewhere.isEmpty();
        if (changed && !worse) {
            List<Runnable> tasks = List.copyOf(waiting);
            waiting.clear();
            tasks.forEach(Runnable::run);
        }
        return changed;
    }
}
