package io.crossdock.core.broker.consume;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.core.sim.SimulatedNode;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class QueueWatchTest {
    @Test
    void tellsOfMatchingQueuesThatComeAndGoUntilItIsStopped() {
        SimulatedNode node = new SimulatedNode();
        List<String> heard = new ArrayList<>();
        Runnable stop =
                node.session.queues().watch(name -> name.startsWith("a"), (name, exists) -> heard.add(name + exists));

        node.define(QueueSpec.named("a1"));
        node.define(QueueSpec.named("a1").with(QueueSettings.PAUSED, true));
        node.define(QueueSpec.named("b"));
        node.await(node.session.queues().delete("a1"));
        stop.run();
        node.define(QueueSpec.named("a2"));

        assertThat(heard).containsExactly("a1true", "a1false");
    }
}
