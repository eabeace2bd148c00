package io.crossdock.cluster.transport;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HelloTest {
    @Test
    void aRecoveredClusterSupersedesThoseThatItCameFromAndNoOther() {
        Hello empty = Hello.nonMember("one", Endpoint.parse("a:1"), false);
        String second = Hello.successorOf("first");
        Hello old = empty.asMember("first", 2);
        Hello seed = Hello.nonMember("one", Endpoint.parse("b:1"), true).founding(second);
        Hello third = seed.asMember(Hello.successorOf(second), 1);

        assertThat(old.supersededBy(seed)).contains("a:1 has the data", "the one at b:1");
        assertThat(old.supersededBy(third))
                .isNotNull()
                .isEqualTo(old.objection(third))
                .isEqualTo(third.objection(old));
        assertThat(third.supersededBy(old)).isNull();
        assertThat(empty.objection(seed)).isNull();
        assertThat(empty.asMember(Hello.successorOf("first"), 1).supersededBy(third))
                .isNull();
    }

    @Test
    void aNodeOfAnotherClusterOrFormatIsRefusedByName() {
        Hello member = Hello.nonMember("one", Endpoint.parse("a:1"), false).asMember("id", 1);
        Endpoint other = Endpoint.parse("[::1]:2");
        assertThat(member.objection(Hello.nonMember("one", other, false))).isNull();
        assertThat(member.objection(Hello.nonMember("two", other, false))).contains("[::1]:2", "'two'", "'one'");
        assertThat(member.objection(Hello.nonMember("one", other, false).asMember("another", 2)))
                .contains("different clusters");
        assertThat(member.objection(new Hello("one", "id", 2, other, 7, 8, false, 0, "")))
                .contains("[::1]:2 uses the formats 7 to 8");
    }
}
