package io.crossdock.cluster.sim;

import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.journal.Stamp;
import io.crossdock.core.engine.replication.LeadershipListener;
import io.crossdock.core.engine.replication.ReplicatedLog;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What Raft promises for one group, in the place of Ratis. A batch commits once its leader reaches a majority of the voters.
 * A voter that reaches a majority is elected when the leader does not, and some of the batches that were on their way then
 * commit after all. A leader learns late that it has been deposed, and each replica applies the log at its own pace.
 */
final class RaftModel<C> {
    static final long ELECTION_MILLIS = 300;
    private static final long TICK_MILLIS = 100;

    private record Entry(long term, long sequence, byte[] bytes, boolean deletesFiles) {}

    /** One process's replica of the group. */
    final class Member implements ReplicatedLog<C> {
        private final int node;
        private final World.Program program;
        private final C copy;
        private final Replica<?> replica;
        private final ArrayDeque<Entry> proposed = new ArrayDeque<>();
        private int applied;
        private int knownLeader;
        private long ownTerm = -1;
        private long followedAtMillis;
        private long lastSequence;
        private LeadershipListener<C> listener;
        private Epoch epoch;

        Member(int node, World.Program program, C copy, Replica<?> replica) {
            this.node = node;
            this.program = program;
            this.copy = copy;
            this.replica = replica;
            applied = (int) replica.stamp().index() + 1;
            members.put(node, this);
        }

        int knownLeader() {
            return knownLeader;
        }

        @Override
        public void setListener(LeadershipListener<C> next) {
            listener = next;
            reconsider();
        }

        @Override
        public long leadingTerm() {
            return ownTerm;
        }

        @Override
        public Future<Boolean> confirmLead() {
            return Future.future(confirmed ->
                    world.after(2 * network.delay(), () -> confirmed.complete(leader == this && hasMajority(this))));
        }

        private void reconsider() {
            replica.loop().execute(() -> {
                if (epoch != null && epoch.term == ownTerm && epoch.told == listener) {
                    return;
                }
                if (epoch != null) {
                    replica.resign();
                }
                epoch = ownTerm < 0 ? null : new Epoch(ownTerm, listener);
                if (epoch != null) {
                    epoch.firstSequence = epoch.propose(Unpooled.EMPTY_BUFFER, false);
                }
            });
        }

        private void stepDown() {
            if (ownTerm >= 0) {
                ownTerm = -1;
                knownLeader = 0;
                reconsider();
            }
        }

        private void catchUp() {
            for (; applied < log.size(); applied++) {
                Entry entry = log.get(applied);
                Stamp stamp = new Stamp(entry.term(), applied, entry.sequence());
                ByteBuf bytes = Unpooled.wrappedBuffer(new byte[Stamp.SIZE_BYTES + entry.bytes().length])
                        .setBytes(Stamp.SIZE_BYTES, entry.bytes());
                replica.loop()
                        .execute(() -> replica.follow(stamp, bytes, entry.deletesFiles(), failure -> {
                            if (failure == null
                                    && epoch != null
                                    && epoch.told != null
                                    && stamp.term() == epoch.term
                                    && stamp.sequence() == epoch.firstSequence) {
                                epoch.told.lead(copy, epoch, stamp.index());
                            }
                        }));
            }
        }

        private final class Epoch implements Proposals {
            final long term;
            final LeadershipListener<C> told;
            long firstSequence;

            Epoch(long term, LeadershipListener<C> told) {
                this.term = term;
                this.told = told;
            }

            @Override
            public long term() {
                return term;
            }

            @Override
            public long propose(ByteBuf batch, boolean deletesFiles) {
                if (leader == Member.this && term == currentTerm) {
                    proposed.add(new Entry(term, lastSequence + 1, ByteBufUtil.getBytes(batch), deletesFiles));
                    world.after(2 * network.delay(), () -> commit(1));
                }
                return ++lastSequence;
            }
        }
    }

    /** The nodes that get the log, and never count towards a majority. */
    final Set<Integer> listeners = new TreeSet<>();

    private final World world;
    private final SimulatedNetwork network;
    private final Map<Integer, Member> members = new TreeMap<>();
    private final List<Entry> log = new ArrayList<>();
    private Set<Integer> voters = Set.of(1);
    private Member leader;
    private long currentTerm;
    private long electionAtMillis;

    /** A planted bug: the next leader forgets the last batch that had any records. */
    boolean forgetsAtElection;

    RaftModel(World world, SimulatedNetwork network) {
        this.world = world;
        this.network = network;
        world.after(0, this::tick);
    }

    void found(Set<Integer> first) {
        voters = new TreeSet<>(first);
    }

    Set<Integer> voters() {
        return voters;
    }

    /** The node that can commit, or zero. */
    int leader() {
        return leader != null && leader.ownTerm >= 0 && hasMajority(leader) ? leader.node : 0;
    }

    private boolean hears(Member from, int node) {
        Member other = members.get(node);
        return from.program.isRunning() && other != null && other.program.isRunning() && network.joins(from.node, node);
    }

    private boolean hasMajority(Member member, Set<Integer> among) {
        int heard = 0;
        for (int node : among) {
            heard += hears(member, node) ? 1 : 0;
        }
        return heard > among.size() / 2;
    }

    private boolean hasMajority(Member member) {
        return hasMajority(member, voters);
    }

    private void commit(int most) {
        if (leader() == 0 || leader.proposed.isEmpty()) {
            return;
        }
        for (int i = 0; i < most && !leader.proposed.isEmpty(); i++) {
            log.add(leader.proposed.remove());
        }
        leader.catchUp();
        world.after(network.delay(), this::tellFollowers);
    }

    private void tellFollowers() {
        for (int node : listeners.isEmpty()
                ? voters
                : Stream.concat(voters.stream(), listeners.stream()).toList()) {
            if (leader != null && leader.ownTerm >= 0 && hears(leader, node)) {
                Member follower = members.get(node);
                if (follower != leader) {
                    follower.stepDown();
                }
                follower.knownLeader = leader.node;
                follower.catchUp();
            }
        }
    }

    private void tick() {
        world.after(TICK_MILLIS, this::tick);
        if (leader() != 0) {
            leader.followedAtMillis = world.nowMillis();
            electionAtMillis = world.nowMillis() + ELECTION_MILLIS + world.random.nextInt((int) ELECTION_MILLIS);
            commit(Integer.MAX_VALUE);
            tellFollowers();
        } else if (world.nowMillis() >= electionAtMillis) {
            electAny(node -> true);
        }
        for (Member member : members.values()) {
            if (member.program.isRunning() && world.nowMillis() - member.followedAtMillis > 2 * ELECTION_MILLIS) {
                member.stepDown();
            }
        }
    }

    /** Elects one of these nodes now if any can win, as a transfer of leadership or a hastened election does. */
    void electAny(Predicate<Integer> wanted) {
        List<Member> able = voters.stream()
                .filter(wanted)
                .map(members::get)
                .filter(member -> member != null && hasMajority(member))
                .toList();
        if (able.isEmpty()) {
            return;
        }
        if (leader != null) {
            leader.proposed.stream()
                    .limit(world.random.nextInt(leader.proposed.size() + 1))
                    .forEach(log::add);
            leader.proposed.clear();
        }
        if (forgetsAtElection && !log.isEmpty()) {
            Entry last = log.get(log.size() - 1);
            log.set(log.size() - 1, new Entry(last.term(), last.sequence(), new byte[0], false));
        }
        leader = able.get(world.random.nextInt(able.size()));
        leader.ownTerm = ++currentTerm;
        leader.followedAtMillis = world.nowMillis();
        leader.knownLeader = leader.node;
        leader.reconsider();
    }

    /** Returns whether the voters are now these. A change needs a majority of the old voters and of the new. */
    boolean changeVoters(Set<Integer> wanted) {
        if (leader() != 0 && hasMajority(leader, wanted)) {
            voters = new TreeSet<>(wanted);
            if (!voters.contains(leader.node)) {
                electAny(node -> true);
            }
        }
        return voters.equals(wanted);
    }
}
