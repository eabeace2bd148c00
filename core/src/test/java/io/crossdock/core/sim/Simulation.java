package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.MemoryUse;
import io.crossdock.core.sim.Accounts.Change;
import io.crossdock.core.sim.Accounts.Copy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Random clients and faults against one node. After a step it takes the disk as a power cut would leave it, starts
 * another node on that, and checks the accounts.
 */
final class Simulation {
    private static final List<String> QUEUES = List.of("a", "b", "c");
    /** The other queues drop what expires. */
    private static final String DEAD_LETTERS_EXPIRED = "b";

    private static final String LOG = "log";
    private static final int PARTITIONS = 2;
    private static final int LONGEST_TTL_MILLIS = 6_000;
    private static final List<Settlement> RETURNS =
            List.of(Settlement.RELEASE, Settlement.REQUEUE, Settlement.FAIL, Settlement.FAIL, Settlement.reject("no"));

    /** Only a large transaction is charged to the memory budget. Nothing stores this message. */
    private static final Message BALLAST =
            SimulatedNode.message("topic://unmatched", "x".repeat(70_000)).build();

    private record Held(Copy copy, Delivery delivery) {}

    private final Random random;

    /** Apart from the other, so that a seed has the same history however often it is checked. */
    private final Random checks;

    private final SimulatedNode node;
    private final Accounts accounts = new Accounts();
    private final PublishOrder order = new PublishOrder();
    private final RetainedTopics retained = new RetainedTopics();
    private final CompactedLog compacted = new CompactedLog();
    private final Map<Integer, Long> expiries = new HashMap<>();
    private final List<Held> held = new ArrayList<>();
    private final List<Session> consumers = new ArrayList<>();
    private final Map<String, Change> branches = new HashMap<>();
    private final Set<String> mustBePrepared = new HashSet<>();
    private final List<AssertionError> failures = new ArrayList<>();
    private final UnaryOperator<SimulatedDisk> sabotage;
    private int lastId;

    /** The sabotage changes each disk before it is checked, to show that the checks can fail. */
    Simulation(long seed, UnaryOperator<SimulatedDisk> sabotage) {
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.checks = new Random(random.nextLong());
        this.sabotage = sabotage;
        SimulatedNode.Setup setup = new SimulatedNode.Setup();
        setup.regionBits = 11 + random.nextInt(3);
        setup.cacheBytes = random.nextBoolean() ? 600 : 1 << 20;
        node = new SimulatedNode(seed, setup);
        List<Subscription> everything = List.of(Subscription.of(TopicFilter.parse("t/#")));
        QUEUES.forEach(name -> node.define(QueueSpec.named(name)
                .with(QueueSettings.MAX_DELIVERIES, 2)
                .with(QueueSettings.DEAD_LETTER_EXPIRED, name.equals(DEAD_LETTERS_EXPIRED))
                .withSubscriptions(everything)));
        node.define(LogSpec.named(LOG)
                .with(LogSettings.PARTITIONS, PARTITIONS)
                .with(LogSettings.SEGMENT_BYTES, 1_024L)
                .withSubscriptions(everything));
        node.define(CompactedLog.SPEC);
    }

    /** Checks recovery after one step in {@code checkOneIn}, picked by the seed. */
    void run(int steps, int checkOneIn) {
        for (int step = 0; step < steps; step++) {
            try {
                act();
                for (int tasks = random.nextInt(25); tasks > 0; tasks--) {
                    node.scheduler.step();
                }
            } catch (SimulatedDisk.PowerCut cut) {
                crash(true);
            }
            assertThat(failures).isEmpty();
            long cut = checks.nextLong();
            if (Math.floorMod(cut, checkOneIn) == 0) {
                checkRecovery(new Random(cut));
            }
        }
        drain();
        assertThat(failures).isEmpty();
        checkMemoryIsIdle();
    }

    private void checkRecovery(Random cut) {
        SimulatedDisk image = sabotage.apply(node.disk.afterPowerCut(cut));
        image.capacityBytes = Long.MAX_VALUE / 2;
        check(new SimulatedNode(cut, node.setup, image, node.nowMillis()));
    }

    private void act() {
        int choice = random.nextInt(120);
        if (choice < 30) {
            publish();
        } else if (choice < 40) {
            consume();
        } else if (choice < 65) {
            settle();
        } else if (choice < 77) {
            transact();
        } else if (choice < 81) {
            resolve();
        } else if (choice < 84 && !consumers.isEmpty()) {
            consumers.remove(random.nextInt(consumers.size())).close();
        } else if (choice < 92) {
            node.scheduler.jump(random.nextInt(4_000));
        } else if (choice < 100) {
            fault();
        } else if (choice < 107) {
            retained.publish(node, random);
        } else {
            compacted.produce(node, random);
        }
    }

    private void fault() {
        switch (node.isWorking() ? random.nextInt(9) : 0) {
            case 0 -> crash(true);
            case 1 -> crash(node.disk.syncsUntilFailure == 0);
            case 2, 3 -> node.disk.callsUntilPowerCut = 1 + random.nextInt(30);
            case 4 -> node.disk.syncsUntilFailure = node.disk.syncsUntilFailure == 0 ? 0 : 1 + random.nextInt(10);
            case 5 -> node.appendsUntilUnknown = 1 + random.nextInt(5);
            case 6 -> node.disk.capacityBytes = node.disk.usedBytes() + random.nextInt(500);
            default -> node.disk.capacityBytes = 1L << 40;
        }
    }

    private void crash(boolean power) {
        held.clear();
        consumers.clear();
        node.disk.syncsUntilFailure = -1;
        try {
            if (power) {
                node.disk = node.disk.afterPowerCut(random);
                node.disk.callsUntilPowerCut = random.nextInt(4) == 0 ? 1 + random.nextInt(20) : -1;
            }
            node.kill();
        } catch (SimulatedDisk.PowerCut duringRecovery) {
            crash(true);
        }
    }

    /** Adds the copies that it should make. */
    private Message newMessage(List<Copy> copies) {
        String id = String.valueOf(++lastId);
        int target = random.nextInt(QUEUES.size() + 2);
        List<String> places = target < QUEUES.size()
                ? List.of(QUEUES.get(target))
                : target == QUEUES.size() ? List.of(LOG) : List.of("a", "b", "c", LOG);
        places.forEach(place -> copies.add(new Copy(place, id)));
        String address = places.size() > 1
                ? "topic://t/" + id
                : places.contains(LOG) ? "log://" + LOG : "queue://" + places.get(0);
        long expiresAtMillis = 0;
        if (target < QUEUES.size() && random.nextInt(4) == 0) {
            expiresAtMillis = node.nowMillis() + 1 + random.nextInt(LONGEST_TTL_MILLIS);
            expiries.put(lastId, expiresAtMillis);
            accounts.expires(new Copy(places.get(0), id), expiresAtMillis);
        }
        return SimulatedNode.message(
                        address, id + " " + "x".repeat(random.nextInt(random.nextInt(20) == 0 ? 5_000 : 200)))
                .expiresAtMillis(expiresAtMillis)
                .priority(random.nextInt(2))
                .key(random.nextInt(3) == 0 ? new byte[] {(byte) random.nextInt(3)} : null)
                .deliverAtMillis(random.nextInt(10) == 0 ? node.nowMillis() + 1_000 : 0)
                .build();
    }

    private void publish() {
        List<Copy> copies = new ArrayList<>();
        Message message = newMessage(copies);
        accounts.sent(copies);
        node.session.publish(message).onSuccess(stored -> {
            accounts.acknowledged(copies);
            order.confirmed(message);
        });
    }

    private void consume() {
        String queue = QUEUES.get(random.nextInt(QUEUES.size()));
        int[] credit = {1 + random.nextInt(8)};
        long startMillis = node.nowMillis();
        Session session = node.newSession();
        consumers.add(session);
        Receiver receiver = new Receiver() {
            @Override
            public void deliver(Delivery delivery, Message message) {
                try {
                    assertThat(credit[0]--).as("credit").isPositive();
                    // The clock may jump while a delivery is on its way, so only an earlier expiry is certain.
                    assertThat(message.isExpired(startMillis))
                            .as("%s had expired before its consumer came", copy(queue, message))
                            .isFalse();
                    accounts.delivered(copy(queue, message));
                    order.delivered(queue, message);
                } catch (AssertionError e) {
                    failures.add(e);
                }
                held.add(new Held(copy(queue, message), delivery));
            }

            @Override
            public void ended(Refusal why) {}
        };
        session.queues()
                .consume(queue, ConsumerOptions.DEFAULT, receiver)
                .onSuccess(consumer -> consumer.grant(credit[0]));
    }

    private void settle() {
        if (held.isEmpty()) {
            return;
        }
        Held one = held.remove(random.nextInt(held.size()));
        if (random.nextInt(3) == 0) {
            one.delivery().settle(RETURNS.get(random.nextInt(RETURNS.size())));
            return;
        }
        Change change = new Change(List.of(), List.of(one.copy()));
        accounts.requested(change);
        if (random.nextBoolean()) {
            one.delivery().settle(Settlement.ACCEPT);
        } else {
            one.delivery().settleAndConfirm(Settlement.ACCEPT).onSuccess(done -> accounts.confirmed(change));
        }
    }

    private void transact() {
        Transaction transaction = node.session.begin();
        List<Message> messages = new ArrayList<>();
        List<Copy> sends = new ArrayList<>();
        List<Copy> accepts = new ArrayList<>();
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            messages.add(newMessage(sends));
        }
        messages.forEach(transaction::publish);
        if (random.nextInt(10) == 0) {
            transaction.publish(BALLAST);
        }
        while (!held.isEmpty() && random.nextBoolean()) {
            Held one = held.remove(random.nextInt(held.size()));
            transaction.settle(one.delivery(), Settlement.ACCEPT);
            accepts.add(one.copy());
        }
        Change change = new Change(sends, accepts);
        int ending = random.nextInt(5);
        if (ending == 0) {
            transaction.rollback(Settlement.FAIL);
        } else if (ending == 1) {
            String branch = "branch-" + lastId;
            branches.put(branch, change);
            transaction.prepare(branch).onSuccess(prepared -> mustBePrepared.add(branch));
        } else {
            accounts.requested(change);
            transaction.commit().onComplete(commit -> {
                if (commit.succeeded()) {
                    accounts.confirmed(change);
                    messages.forEach(order::confirmed);
                } else if (Refusal.from(commit.cause()).reason() != Reason.UNAVAILABLE) {
                    accounts.rolledBack(change);
                }
            });
        }
    }

    private void resolve() {
        node.session.preparedBranches().onSuccess(this::resolveOneOf);
    }

    private void resolveOneOf(List<String> listed) {
        List<String> prepared = listed.stream().filter(mustBePrepared::contains).toList();
        if (!prepared.isEmpty()) {
            String branch = prepared.get(random.nextInt(prepared.size()));
            boolean commit = random.nextBoolean();
            mustBePrepared.remove(branch);
            if (commit) {
                accounts.requested(branches.get(branch));
            }
            node.session.resolve(branch, commit).onSuccess(done -> {
                if (commit) {
                    accounts.confirmed(branches.get(branch));
                }
            });
        }
    }

    static int number(Message message) {
        String body = SimulatedNode.body(message);
        return Integer.parseInt(body.substring(0, body.indexOf(' ')));
    }

    private static Copy copy(String place, Message message) {
        return new Copy(place, String.valueOf(number(message)));
    }

    private void check(SimulatedNode recovered) {
        checkMessages(recovered);
        assertThat(recovered.await(recovered.session.preparedBranches())).containsAll(mustBePrepared);
        order.checkFirstDeliveries();
        retained.check(recovered);
        compacted.check(recovered);
    }

    private void checkMessages(SimulatedNode recovered) {
        List<Copy> found = new ArrayList<>();
        long hidden = 0;
        for (String queue : QUEUES) {
            List<Message> stored = recovered.messagesIn(queue);
            stored.forEach(message -> found.add(copy(queue, message)));
            order.checkQueue(queue, stored);
            if (queue.equals(DEAD_LETTERS_EXPIRED)) {
                hidden = recovered.status(queue).messages() - stored.size();
            }
        }
        for (Message dead : recovered.messagesIn("dead-letters")) {
            found.add(copy((String) dead.content().property("deadLetterQueue"), dead));
            if ("expired".equals(dead.content().property("deadLetterReason"))) {
                assertThat(expiries.getOrDefault(number(dead), Long.MAX_VALUE))
                        .as("the expiry of the dead letter %s", number(dead))
                        .isLessThanOrEqualTo(recovered.nowMillis());
            }
        }
        Worker reader = recovered.follower(LOG + ";from=earliest", 1_000_000);
        reader.messages.forEach(message -> found.add(copy(LOG, message)));
        IntStream.range(0, PARTITIONS)
                .forEach(partition -> order.checkPartition(partition, inPartition(reader, partition)));
        accounts.check(found, recovered.nowMillis());
        accounts.checkExpiredAreKept(DEAD_LETTERS_EXPIRED, found, hidden);
    }

    private static List<Message> inPartition(Worker reader, int partition) {
        return IntStream.range(0, reader.messages.size())
                .filter(i -> reader.deliveries.get(i).partition() == partition)
                .mapToObj(reader.messages::get)
                .toList();
    }

    /** With the faults gone, the node that lived through them must hand over all that it holds. */
    private void drain() {
        node.disk.callsUntilPowerCut = -1;
        node.disk.capacityBytes = 1L << 40;
        node.appendsUntilUnknown = -1;
        if (!node.isWorking() || node.disk.syncsUntilFailure >= 0) {
            node.losePower();
        }
        node.advance(Duration.ofSeconds(2));
        if (!node.isWorking()) {
            node.losePower();
        }
        consumers.forEach(Session::close);
        for (String branch : node.await(node.session.preparedBranches())) {
            node.await(node.session.resolve(branch, false));
            accounts.rolledBack(branches.get(branch));
        }
        mustBePrepared.clear();
        node.advance(Duration.ofSeconds(2));
        check(node);
        // That also takes the clock past every expiry.
        compacted.checkThatItCompacts(node);
        checkMessages(node);
        for (String queue : QUEUES) {
            List<Message> stored = node.messagesIn(queue);
            assertThat(node.status(queue).messages() - stored.size())
                    .as("expired and still in %s", queue)
                    .isZero();
            Worker worker = node.consumer(queue, 0).always(Settlement.ACCEPT).grant(3);
            assertThat(worker.received())
                    .containsExactlyInAnyOrderElementsOf(
                            stored.stream().map(SimulatedNode::body).toList());
            order.checkDeliveries(queue, worker.messages);
            assertThat(node.status(queue).messages()).isZero();
        }
    }

    /**
     * The last session closes with a transaction open and a delivery unsettled. Only what is stored may then be charged, and
     * that is what a node is charged that has just started on the same data.
     */
    private void checkMemoryIsIdle() {
        node.publish("queue://a", "unsettled");
        node.consumer("a", 1);
        node.session.begin().publish(BALLAST);
        node.await(node.session.close());
        node.advance(Duration.ofSeconds(2));
        List<MemoryUse> afterClose = node.memory.use(0);
        assertThat(afterClose)
                .as("memory after every session has closed")
                .allMatch(use -> use.waiting() == 0
                        && (use.usedBytes() == 0 || use.part().equals("definitions")));
        node.kill();
        assertThat(afterClose).as("memory after every session has closed").isEqualTo(node.memory.use(0));
    }
}
