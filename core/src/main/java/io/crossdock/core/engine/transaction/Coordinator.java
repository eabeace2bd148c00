package io.crossdock.core.engine.transaction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.transaction.participant.TransactionIds;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Commits operations on several shards by two-phase commit. Any loop may call it.
 *
 * <p>All shards but one prepare. That one then stores its own operations together with the decision, and the others
 * follow. If the run of the broker that began a transaction ends, recovery commits the transaction if there is such a
 * decision, and otherwise rolls it back. A branch of an external (XA) transaction prepares on every shard that it uses,
 * and then stores a mark, which keeps it prepared until it is resolved.
 */
public final class Coordinator {
    private static final String GROUP = "core/transactions";
    private static final String COMMITTED = "C";
    private static final String BRANCH = "B";
    private static final Pattern BRANCH_MARK = Pattern.compile("(?s)" + BRANCH + "(?:\\$(\\d+)/)?([^\n]*)\n(.*)");

    /** Any run may resolve a branch, so recovery finishes these decisions whichever run prepared the branch. */
    private static final String BRANCH_COMMITTED = "c";

    private static final String BRANCH_ROLLED_BACK = "r";
    private static final int BRANCH_SHARD = 0;

    /** A prepared branch, and who prepared it. Its name is unique within its namespace. */
    public record Branch(String transaction, long namespace, String name, String user) {}

    private final List<ShardHandle> shards;
    private final String runId;
    private final AtomicLong lastNumber = new AtomicLong();

    /** The run id must differ from that of every other run, on any node. */
    public Coordinator(List<ShardHandle> shards, String runId) {
        this.shards = shards;
        this.runId = runId;
    }

    /** Takes operations by shard. The first shard decides, and never holds anything prepared. */
    public Future<Outcome.Accepted> commit(Loop from, Map<Integer, List<Op>> work) {
        if (work.isEmpty()) {
            return Future.succeededFuture(Outcome.Accepted.UNROUTED);
        }
        if (work.size() == 1) {
            Map.Entry<Integer, List<Op>> only = work.entrySet().iterator().next();
            return shards.get(only.getKey()).isAway(from)
                    ? refuseAsAway()
                    : commit(from, only.getKey(), List.copyOf(only.getValue()));
        }
        Phases phases = new Phases(from, work);
        return phases.prepare()
                .compose(prepared -> phases.decide())
                .compose(accepted -> phases.finish(false).map(accepted));
    }

    /** The phases of one transaction on several shards. Each may begin once the one before it has succeeded. */
    final class Phases {
        private final Loop from;
        private final Map<Integer, List<Op>> work;
        private final int decider;
        private final List<Integer> others;
        private final String id;

        Phases(Loop from, Map<Integer, List<Op>> work) {
            this.from = from;
            this.work = work;
            List<Integer> taking = List.copyOf(work.keySet());
            decider = taking.get(0);
            others = taking.subList(1, taking.size());
            id = TransactionIds.of(runId, lastNumber.incrementAndGet(), decider);
        }

        Future<Void> prepare() {
            return anyAway(from, work.keySet()) ? refuseAsAway() : prepareAll(from, id, others, work);
        }

        /** Once this has succeeded, the transaction is committed whatever fails later. */
        Future<Outcome.Accepted> decide() {
            List<Op> own = new ArrayList<>(requireNonNull(work.get(decider)));
            own.add(mark(id, COMMITTED));
            return commit(from, decider, own)
                    .recover(failure ->
                            isInDoubt(failure) ? Future.failedFuture(failure) : rollBack(from, id, others, failure));
        }

        Future<?> finish(boolean unhurried) {
            return Coordinator.this.finish(from, new StoreCommand.Resolve(id, true, unhurried), others, decider);
        }
    }

    /** If the decider cannot be reached, only recovery can tell what it decided. */
    static boolean isInDoubt(Throwable failure) {
        return Refusal.from(failure).reason() == Reason.UNAVAILABLE;
    }

    /** Only one caller at a time may prepare or resolve a branch of this name. */
    public Future<Void> prepareBranch(
            Loop from, long namespace, String branch, String user, Map<Integer, List<Op>> work) {
        return branches(from, namespace).compose(known -> {
            if (known.containsKey(branch)) {
                throw Refusal.conflict("the branch " + Text.quote(branch) + " is already prepared");
            }
            if (anyAway(from, work.keySet())) {
                return refuseAsAway();
            }
            String id = TransactionIds.ofBranch(runId, lastNumber.incrementAndGet());
            // No user's name starts with a $.
            String who = namespace == 0 ? user : "$" + namespace + "/" + user;
            return prepareAll(from, id, List.copyOf(work.keySet()), work)
                    .compose(prepared -> commit(from, BRANCH_SHARD, List.of(mark(id, BRANCH + who + '\n' + branch))))
                    .mapEmpty();
        });
    }

    /** A namespace's prepared branches, in order of name. */
    public Future<Map<String, Branch>> branches(Loop from, long namespace) {
        return branches(from).map(all -> {
            Map<String, Branch> branches = new TreeMap<>();
            all.stream()
                    .filter(branch -> branch.namespace() == namespace)
                    .forEach(branch -> branches.put(branch.name(), branch));
            return branches;
        });
    }

    public Future<List<Branch>> branches(Loop from) {
        var read = shards.get(BRANCH_SHARD).ask(from, new StoreCommand.ReadState(GROUP));
        return read.map(marks -> {
            List<Branch> branches = new ArrayList<>();
            marks.forEach((id, mark) -> {
                Matcher parts = BRANCH_MARK.matcher(new String(mark, UTF_8));
                if (parts.matches()) {
                    long namespace = parts.group(1) == null ? 0 : Long.parseLong(parts.group(1));
                    branches.add(new Branch(id, namespace, parts.group(3), parts.group(2)));
                }
            });
            return branches;
        });
    }

    /** Returns the messages that live subscribers are now to get. */
    public Future<List<Message>> resolveBranch(
            Loop from, long namespace, String branch, boolean commit, Predicate<String> ofUser) {
        return branches(from, namespace).compose(known -> {
            Branch found = known.get(branch);
            if (found == null || !ofUser.test(found.user())) {
                throw Refusal.notFound("there is no prepared branch " + Text.quote(branch));
            }
            String id = found.transaction();
            return commit(from, BRANCH_SHARD, List.of(mark(id, commit ? BRANCH_COMMITTED : BRANCH_ROLLED_BACK)))
                    .compose(decided -> finish(from, resolve(id, commit), everyShard(), BRANCH_SHARD));
        });
    }

    /**
     * Finishes one shard's part in the transactions of runs that have ended. It completes once the shard holds none of
     * them prepared, apart from branches. The decisions that it stores are passed on and forgotten in the background.
     *
     * @param hasEnded takes a run id. Such a run must be unable to store anything more on this shard, and on any other
     *     once that has answered this node.
     */
    public Future<Void> recover(Loop from, int shard, Predicate<String> hasEnded) {
        Predicate<String> isOrphan = id -> hasEnded.test(TransactionIds.runOf(id));
        return shards.get(shard).ask(from, new StoreCommand.Survey(GROUP)).compose(found -> {
            found.decisions().forEach((id, mark) -> {
                String text = new String(mark, UTF_8);
                if (text.equals(COMMITTED) ? isOrphan.test(id) : !text.startsWith(BRANCH)) {
                    var finished = finish(from, resolve(id, !text.equals(BRANCH_ROLLED_BACK)), everyShard(), shard);
                    Futures.logFailure(finished, "finish a transaction");
                }
            });
            return Futures.forEach(found.prepared().stream().sorted().filter(isOrphan), id -> follow(from, id, shard));
        });
    }

    /** A decision is forgotten only once every shard has followed it, so a rollback after that changes nothing. */
    private Future<?> follow(Loop from, String id, int shard) {
        OptionalInt decider = TransactionIds.deciderOf(id);
        return Calls.map(
                        decider.isPresent() ? List.of(decider.getAsInt()) : everyShard(),
                        index -> shards.get(index).ask(from, new StoreCommand.ReadState(GROUP)))
                .compose(marks -> {
                    String decision = marks.stream()
                            .filter(ofShard -> ofShard.containsKey(id))
                            .map(ofShard -> new String(ofShard.get(id), UTF_8))
                            .findAny()
                            .orElse(BRANCH_ROLLED_BACK);
                    return decision.startsWith(BRANCH)
                            ? Future.succeededFuture()
                            : resolveAll(from, resolve(id, !decision.equals(BRANCH_ROLLED_BACK)), List.of(shard));
                });
    }

    private Future<Void> prepareAll(Loop from, String id, List<Integer> taking, Map<Integer, List<Op>> work) {
        return Calls.forEach(
                        taking,
                        shard -> shards.get(shard)
                                .ask(from, new StoreCommand.Prepare(id, requireNonNull(work.get(shard)))))
                .recover(failure -> rollBack(from, id, taking, failure));
    }

    private <T> Future<T> rollBack(Loop from, String id, List<Integer> taking, Throwable cause) {
        return resolveAll(from, resolve(id, false), taking).transform(done -> Future.failedFuture(cause));
    }

    /** The decision is forgotten only once every shard has synced its part. */
    private Future<List<Message>> finish(Loop from, StoreCommand.Resolve outcome, List<Integer> taking, int decider) {
        return resolveAll(from, outcome, taking)
                .onSuccess(
                        done -> shards.get(decider).ask(from, new StoreCommand.Forget(GROUP, outcome.transaction())));
    }

    private Future<List<Message>> resolveAll(Loop from, StoreCommand.Resolve outcome, List<Integer> taking) {
        return Calls.map(taking, shard -> shards.get(shard).ask(from, outcome))
                .map(lists -> lists.stream().flatMap(List::stream).toList());
    }

    private static StoreCommand.Resolve resolve(String id, boolean commit) {
        return new StoreCommand.Resolve(id, commit, false);
    }

    private Future<Outcome.Accepted> commit(Loop from, int shard, List<Op> ops) {
        return shards.get(shard).ask(from, new StoreCommand.Commit(ops));
    }

    private static Op mark(String id, String text) {
        return new Op.Change(StateChange.put(GROUP, id, text.getBytes(UTF_8)));
    }

    private List<Integer> everyShard() {
        return IntStream.range(0, shards.size()).boxed().toList();
    }

    private boolean anyAway(Loop from, Collection<Integer> taking) {
        return taking.stream().anyMatch(shard -> shards.get(shard).isAway(from));
    }

    private static <T> Future<T> refuseAsAway() {
        return Future.failedFuture(Refusal.busy("a shard that it needs has no leader"));
    }
}
