package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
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

/**
 * Random clients and faults against one node. After a step it takes the disk as a power cut would leave it, starts
 * another node on that, and checks the accounts.
 */
final class Simulation {
    private static final List<String> QUEUES = List.of("a", "b", "c");
    private static final String LOG = "log";
    private static final List<Settlement> RETURNS =
            List.of(Settlement.RELEASE, Settlement.REQUEUE, Settlement.FAIL, Settlement.FAIL, Settlement.reject("no"));

    private record Held(Copy copy, Delivery delivery) {}

    private final Random random;

    /** Apart from the other, so that a seed has the same history however often it is checked. */
    private final Random checks;

    private final SimulatedNode node;
    private final Accounts accounts = new Accounts();
    private final List<Held> held = new ArrayList<>();
    private final List<Session> consumers = new ArrayList<>();
    private final Map<String, List<Copy>> branches = new HashMap<>();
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
        QUEUES.forEach(name -> node.define(
                QueueSpec.named(name).with(QueueSettings.MAX_DELIVERIES, 2).withSubscriptions(everything)));
        node.define(LogSpec.named(LOG)
                .with(LogSettings.PARTITIONS, 2)
                .with(LogSettings.SEGMENT_BYTES, 1_024L)
                .withSubscriptions(everything));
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
            if (!failures.isEmpty()) {
                throw failures.get(0);
            }
            long cut = checks.nextLong();
            if (Math.floorMod(cut, checkOneIn) == 0) {
                checkRecovery(new Random(cut));
            }
        }
        drain();
    }

    private void checkRecovery(Random cut) {
        SimulatedDisk image = sabotage.apply(node.disk.afterPowerCut(cut));
        image.capacityBytes = Long.MAX_VALUE / 2;
        check(new SimulatedNode(cut, node.setup, image, node.nowMillis()));
    }

    private void act() {
        int choice = random.nextInt(100);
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
        } else {
            fault();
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
        return SimulatedNode.message(
                        address, id + " " + "x".repeat(random.nextInt(random.nextInt(20) == 0 ? 5_000 : 200)))
                .priority(random.nextInt(2))
                .key(random.nextInt(3) == 0 ? new byte[] {(byte) random.nextInt(3)} : null)
                .deliverAtMillis(random.nextInt(10) == 0 ? node.nowMillis() + 1_000 : 0)
                .build();
    }

    private void publish() {
        List<Copy> copies = new ArrayList<>();
        Message message = newMessage(copies);
        accounts.sent(copies);
        node.session.publish(message, outcome -> {
            if (outcome instanceof Outcome.Accepted) {
                accounts.acknowledged(copies);
            }
        });
    }

    private void consume() {
        String queue = QUEUES.get(random.nextInt(QUEUES.size()));
        int[] credit = {1 + random.nextInt(8)};
        Session session = node.newSession();
        consumers.add(session);
        Receiver receiver = new Receiver() {
            @Override
            public void deliver(Delivery delivery, Message message) {
                try {
                    assertThat(credit[0]--).as("credit").isPositive();
                    accounts.delivered(copy(queue, message));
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
        accounts.accepting(one.copy());
        if (random.nextBoolean()) {
            one.delivery().settle(Settlement.ACCEPT);
        } else {
            one.delivery().settleAndConfirm(Settlement.ACCEPT).onSuccess(done -> accounts.gone(List.of(one.copy())));
        }
    }

    private void transact() {
        Transaction transaction = node.session.begin();
        List<Copy> sends = new ArrayList<>();
        List<Copy> accepts = new ArrayList<>();
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            transaction.publish(newMessage(sends));
        }
        while (!held.isEmpty() && random.nextBoolean()) {
            Held one = held.remove(random.nextInt(held.size()));
            transaction.settle(one.delivery(), Settlement.ACCEPT);
            accepts.add(one.copy());
        }
        int ending = random.nextInt(5);
        if (ending == 0) {
            transaction.rollback(Settlement.FAIL);
            return;
        }
        accounts.sent(sends);
        accepts.forEach(accounts::accepting);
        accounts.atomic(sends, accepts);
        if (ending == 1) {
            String branch = "branch-" + lastId;
            branches.put(branch, sends);
            transaction.prepare(branch).onSuccess(prepared -> mustBePrepared.add(branch));
        } else {
            transaction.commit().onSuccess(committed -> {
                accounts.acknowledged(sends);
                accounts.gone(accepts);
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
            node.session.resolve(branch, commit).onSuccess(done -> {
                if (commit) {
                    accounts.acknowledged(branches.get(branch));
                } else {
                    accounts.gone(branches.get(branch));
                }
            });
        }
    }

    private static Copy copy(String place, Message message) {
        String body = SimulatedNode.body(message);
        return new Copy(place, body.substring(0, body.indexOf(' ')));
    }

    private void check(SimulatedNode recovered) {
        List<Copy> found = new ArrayList<>();
        QUEUES.forEach(queue -> recovered.messagesIn(queue).forEach(message -> found.add(copy(queue, message))));
        recovered
                .messagesIn("dead-letters")
                .forEach(message -> found.add(copy((String) message.content().property("deadLetterQueue"), message)));
        recovered
                .follower(LOG + ";from=earliest", 1_000_000)
                .messages
                .forEach(message -> found.add(copy(LOG, message)));
        accounts.check(found);
        assertThat(recovered.await(recovered.session.preparedBranches())).containsAll(mustBePrepared);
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
        node.await(node.session.preparedBranches()).forEach(branch -> node.await(node.session.resolve(branch, false)));
        mustBePrepared.clear();
        node.advance(Duration.ofSeconds(2));
        check(node);
        for (String queue : QUEUES) {
            List<String> stored = node.bodiesIn(queue);
            Worker worker = node.consumer(queue, 0).always(Settlement.ACCEPT).grant(3);
            assertThat(worker.received()).containsExactlyInAnyOrderElementsOf(stored);
            assertThat(node.status(queue).messages()).isZero();
        }
    }
}
