package io.crossdock.core.engine.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueSpec.Kind;
import io.crossdock.api.QueueSpec.Scope;
import io.crossdock.api.Settings;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.sim.SimulatedNode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class QueueScopeTest {
    @ParameterizedTest
    @CsvSource({
        "orders, ORDINARY, PLAIN",
        "amq.gen-1, ORDINARY, PLAIN",
        "$mqtt/device, SUBSCRIPTION, PLAIN",
        "$share/g/t, SUBSCRIPTION, SHARED",
        "$jms/durable//s, SUBSCRIPTION, SHARED",
        "$jms/durable/client/s, SUBSCRIPTION, DURABLE",
        "$jms/shared//s, SUBSCRIPTION, SHARED_TRANSIENT",
        "$jms/shared/client/s, SUBSCRIPTION, PLAIN",
        "$log/l/g, SUBSCRIPTION, LOG_GROUP",
        "$bridge/b, SUBSCRIPTION, DURABLE",
        "$reply/1, SUBSCRIPTION, REPLY",
        "$reply/1, TEMPORARY, REPLY",
        "$temp-queue-1, TEMPORARY, GENERATED",
        "$temp-topic-1, TEMPORARY, TEMPORARY_TOPIC",
        "amq.gen-1, TEMPORARY, GENERATED",
        "host.amq.rabbitmq.reply-to.1, TEMPORARY, GENERATED",
        "mine, TEMPORARY, PLAIN"
    })
    void aQueueOfTheLastReleaseGetsItsScopeFromItsName(String name, Kind kind, Scope scope) {
        QueueSpec spec = QueueSpec.named(name).withKind(kind);
        ByteBuf record = record(spec);
        if (kind != Kind.ORDINARY) {
            record.setByte(0, 1).writerIndex(record.writerIndex() - Binary.sizeOf(Scope.PLAIN.name()));
        }
        assertThat(read(record)).isEqualTo(spec.withScope(scope));
        assertThat(record.isReadable()).isFalse();
    }

    @ParameterizedTest
    @EnumSource(Scope.class)
    void aStoredScopeHoldsWhateverTheName(Scope scope) {
        QueueSpec spec =
                QueueSpec.named("$temp-topic-1").withKind(Kind.TEMPORARY).withScope(scope);
        assertThat(read(record(spec))).isEqualTo(spec);
    }

    @Test
    void aScopeSurvivesChangesACrashAndACheckpoint() {
        SimulatedNode node = new SimulatedNode();
        node.define(QueueSpec.named("$any/name").withKind(Kind.SUBSCRIPTION).withScope(Scope.SHARED));
        node.await(node.session.queues().configure("$any/name", Settings.NONE.with(QueueSettings.PAUSED, true)));
        node.losePower();
        node.restart();
        assertThat(node.status("$any/name").spec().scope()).isEqualTo(Scope.SHARED);
    }

    @Test
    void anOrdinaryQueueCannotClaimOne() {
        assertThatThrownBy(() -> QueueSpec.named("orders").withScope(Scope.SHARED))
                .isInstanceOf(IllegalArgumentException.class);
    }

    private static ByteBuf record(QueueSpec spec) {
        return Unpooled.wrappedBuffer(
                Binary.encode(new DefinitionChange.QueueDefined(1, 0, new Owner("u", "", "test", 0), spec)::write));
    }

    private static QueueSpec read(ByteBuf record) {
        return ((DefinitionChange.QueueDefined) DefinitionChange.read(record)).spec();
    }
}
