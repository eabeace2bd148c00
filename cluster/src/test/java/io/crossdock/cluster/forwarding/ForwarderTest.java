package io.crossdock.cluster.forwarding;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Loop;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.ConsumerCommand;
import io.crossdock.core.engine.shard.QueueCommand;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A drain that a change of leader interrupts. The test plays each leader. */
class ForwarderTest {
    private static final long SELF = 1;
    private static final long QUEUE = 7;
    private static final long CONSUMER = 9;

    private final List<Packet.Ask> asked = new ArrayList<>();
    private final StepLoop loop = new StepLoop();
    private final Forwarder forwarder = new Forwarder(
            0,
            0,
            loop,
            new Links(SELF, null, null, 0, null, (from, packet) -> asked.add((Packet.Ask) packet), why -> {}),
            () -> 0);
    private Future<Void> drained;

    @BeforeEach
    void drainWithCredit() {
        forwarder.follow(SELF, 1);
        forwarder.attach(new ConsumerCommand.Attach(QUEUE, CONSUMER, ConsumerOptions.DEFAULT), null);
        answerLast();
        forwarder.tell(new QueueCommand.Grant(QUEUE, CONSUMER, 5, 0));
        drained = forwarder.ask(new QueueCommand.Drain(QUEUE, CONSUMER));
    }

    @Test
    void theNextLeaderAnswersSoThatTheQueueDoesNotLookEmpty() {
        List<Command<?>> heard = changeLeader();
        assertThat(drained.isComplete()).isFalse();
        assertThat(resumedCredit(heard)).isEqualTo(5);
        assertThat(heard).endsWith(new QueueCommand.Drain(QUEUE, CONSUMER));
        answerLast();
        assertThat(drained.succeeded()).isTrue();
    }

    @Test
    void creditThatCameAfterItIsKept() {
        forwarder.tell(new QueueCommand.Grant(QUEUE, CONSUMER, 2, 0));
        List<Command<?>> heard = changeLeader();
        assertThat(drained.succeeded()).isTrue();
        assertThat(resumedCredit(heard)).isEqualTo(2);
        assertThat(heard).hasSize(1);
    }

    private List<Command<?>> changeLeader() {
        asked.clear();
        forwarder.follow(SELF, 2);
        loop.runAll();
        return asked.stream().<Command<?>>map(Packet.Ask::command).toList();
    }

    private void answerLast() {
        Packet.Ask ask = asked.get(asked.size() - 1);
        forwarder.receive(new Packet.Answer(0, ask.epoch(), 0, ask.sequence(), null, null));
        loop.runAll();
    }

    private static long resumedCredit(List<Command<?>> heard) {
        return ((ConsumerCommand.Resume) heard.get(0)).standing().credit();
    }

    private static final class StepLoop implements Loop {
        private final Queue<Runnable> tasks = new ArrayDeque<>();

        void runAll() {
            while (!tasks.isEmpty()) {
                tasks.remove().run();
            }
        }

        @Override
        public void execute(Runnable task) {
            tasks.add(task);
        }

        @Override
        public Timer schedule(long delayMillis, Runnable task) {
            throw new UnsupportedOperationException("a forwarder has no timers");
        }

        @Override
        public long nowMillis() {
            return 0;
        }

        @Override
        public long steadyMillis() {
            return 0;
        }

        @Override
        public boolean isCurrent() {
            return true;
        }
    }
}
