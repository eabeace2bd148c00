package io.crossdock.cluster.transport;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HelloTest {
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
