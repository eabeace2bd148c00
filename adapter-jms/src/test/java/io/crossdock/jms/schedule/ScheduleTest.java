package io.crossdock.jms.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ScheduleTest {
    @Test
    void eachCronTimeStartsASeriesAndMissedTimesAreSkipped() {
        long noon = Instant.parse("2027-01-04T12:00:00Z")
                .atZone(ZoneId.systemDefault())
                .withMinute(0)
                .toInstant()
                .toEpochMilli();
        Schedule schedule = new Schedule(
                "user", "", new Address.Queue("q"), new byte[0], "0 * * * *", 1_000, 500, 1, noon + 1_000, 1);

        List<Long> times = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            times.add(schedule.nextMillis() - noon);
            schedule = Schedule.read(
                    schedule.afterSending(schedule.nextMillis()).storedAs("id").value());
        }

        assertThat(times).containsExactly(1_000L, 1_500L, 3_601_000L, 3_601_500L);
        assertThat(schedule.afterSending(noon + 36_000_000).nextMillis() - noon).isEqualTo(36_000_500);
    }
}
