package io.crossdock.core.shard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.core.loop.Calls;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Commits operations on several shards by two-phase commit. Any loop may call it.
 *
 * <p>All shards but one prepare. That one then stores its own operations together with the decision, and the others
 * follow. After a crash a prepared transaction commits if there is such a decision, and otherwise rolls back. A branch
 * of an outside transaction prepares on every shard and then stores a mark, which keeps it prepared until it is resolved.
 */
public final class Coordinator {
    private static final String GROUP = "core/transactions";
    private static final byte[] COMMITTED = {'C'};
    private static final String BRANCH_MARK = "B";
    private static final int BRANCH_SHARD = 0;

    private final List<ShardHandle> shards;
    private final String runId;
    private final AtomicLong lastNumber = new AtomicLong();

    /** The transaction of each branch; empty while it is being prepared or resolved. */
    private final Map<String, String> branches = new ConcurrentHashMap<>();

    /** The run id must differ from that of every earlier run. */
    public Coordinator(List<ShardHandle> shards, String runId) {
        this.shards = shards;
        this.runId = runId;
    }

    /** Takes operations by shard. The first shard decides, and never holds anything prepared. */
    public Future<Outcome.Accepted> commit(Loop from, Map<Integer, List<Op>> work) {
        if (work.isEmpty()) {
            return Future.succeededFuture(Outcome.Accepted.UNROUTED);
        }
        List<Integer> taking = List.copyOf(work.keySet());
        int decider = taking.get(0);
        List<Op> own = new ArrayList<>(requireNonNull(work.get(decider)));
        if (taking.size() == 1) {
            return shards.get(decider).commit(from, own);
        }
        String id = newId();
        List<Integer> others = taking.subList(1, taking.size());
        own.add(new Op.Change(StateChange.put(GROUP, id, COMMITTED)));
        return prepareAll(from, id, others, work)
                .compose(prepared -> shards.get(decider).commit(from, own).recover(failure -> {
                    // If the decider's storage stopped, only recovery can tell what it decided.
                    boolean inDoubt = Refusal.from(failure).reason() == Reason.UNAVAILABLE;
                    return inDoubt ? Future.failedFuture(failure) : rollBack(from, id, others, failure);
                }))
                .compose(accepted -> finish(from, id, others, decider).map(accepted));
    }

    public Future<Void> prepareBranch(Loop from, String branch, Map<Integer, List<Op>> work) {
        if (branches.putIfAbsent(branch, "") != null) {
            throw new Refusal(Reason.CONFLICT, "the branch " + Text.quote(branch) + " is already prepared");
        }
        String id = newId();
        return prepareAll(from, id, List.copyOf(work.keySet()), work)
                .compose(prepared ->
                        change(from, BRANCH_SHARD, StateChange.put(GROUP, id, (BRANCH_MARK + branch).getBytes(UTF_8))))
                .andThen(result -> branches.compute(branch, (name, pending) -> result.succeeded() ? id : null));
    }

    public List<String> branches() {
        return branches.entrySet().stream()
                .filter(branch -> !branch.getValue().isEmpty())
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** Returns the messages that live subscribers are now to get. */
    public Future<List<Message>> resolveBranch(Loop from, String branch, boolean commit) {
        String id = branches.get(branch);
        if (id == null) {
            throw new Refusal(Reason.NOT_FOUND, "there is no prepared branch " + Text.quote(branch));
        }
        if (id.isEmpty() || !branches.replace(branch, id, "")) {
            throw new Refusal(Reason.BUSY, "the branch " + Text.quote(branch) + " is being prepared or resolved");
        }
        return change(from, BRANCH_SHARD, new StateChange(GROUP, id, commit ? COMMITTED : null))
                .compose(decided -> commit
                        ? finish(from, id, everyShard(), BRANCH_SHARD)
                        : resolveAll(from, id, everyShard(), false))
                .andThen(result -> {
                    if (result.succeeded()) {
                        branches.remove(branch);
                    }
                });
    }

    /** Starts the shards, and returns the work of ending what a crash left prepared, which a full disk may hold up. */
    public Future<Supplier<Future<Void>>> recover(Loop from) {
        return Calls.all(shards.stream().map(shard -> shard.start(from, GROUP)).toList())
                .map(stored -> {
                    Set<String> undecided = new TreeSet<>();
                    stored.forEach(found -> undecided.addAll(found.prepared()));
                    Map<String, Integer> committed = new TreeMap<>();
                    for (int shard = 0; shard < stored.size(); shard++) {
                        for (Map.Entry<String, byte[]> mark :
                                stored.get(shard).decisions().entrySet()) {
                            undecided.remove(mark.getKey());
                            if (Arrays.equals(mark.getValue(), COMMITTED)) {
                                committed.put(mark.getKey(), shard);
                            } else {
                                branches.put(
                                        new String(mark.getValue(), UTF_8).substring(BRANCH_MARK.length()),
                                        mark.getKey());
                            }
                        }
                    }
                    return () -> {
                        List<Future<List<Message>>> ending = new ArrayList<>();
                        committed.forEach((id, decider) -> ending.add(finish(from, id, everyShard(), decider)));
                        undecided.forEach(id -> ending.add(resolveAll(from, id, everyShard(), false)));
                        return Calls.all(ending).mapEmpty();
                    };
                });
    }

    private Future<Void> prepareAll(Loop from, String id, List<Integer> taking, Map<Integer, List<Op>> work) {
        return Calls.all(taking.stream()
                        .map(shard -> shards.get(shard).prepare(from, id, requireNonNull(work.get(shard))))
                        .toList())
                .<Void>mapEmpty()
                .recover(failure -> rollBack(from, id, taking, failure));
    }

    private <T> Future<T> rollBack(Loop from, String id, List<Integer> taking, Throwable cause) {
        return resolveAll(from, id, taking, false).transform(done -> Future.failedFuture(cause));
    }

    /** The decision is forgotten only once every shard has synced its part. */
    private Future<List<Message>> finish(Loop from, String id, List<Integer> taking, int decider) {
        return resolveAll(from, id, taking, true)
                .onSuccess(done -> shards.get(decider)
                        .publish(List.of(new Op.Change(StateChange.remove(GROUP, id))), outcome -> {}));
    }

    private Future<List<Message>> resolveAll(Loop from, String id, List<Integer> taking, boolean commit) {
        return Calls.all(taking.stream()
                        .map(shard -> shards.get(shard).resolve(from, id, commit))
                        .toList())
                .map(lists -> lists.stream().flatMap(List::stream).toList());
    }

    private Future<Void> change(Loop from, int shard, StateChange change) {
        return shards.get(shard).commit(from, List.of(new Op.Change(change))).mapEmpty();
    }

    private List<Integer> everyShard() {
        return IntStream.range(0, shards.size()).boxed().toList();
    }

    private String newId() {
        return runId + "." + lastNumber.incrementAndGet();
    }
}
