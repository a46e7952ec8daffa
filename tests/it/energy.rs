//! Energy, carbon and money, worked by hand.

use crate::support::{Lab, assert_near, numbers, says};

/// One node that draws 1 kW, so that an hour costs its price.
const KILOWATT: &str = "platform.nodes = 1\npower.idle = 1000\n";

fn priced(keys: &str, jobs: &str, series: &str) -> Lab {
    Lab::with(&format!("{KILOWATT}prices.kwh = {{ file = 'prices.csv'{keys} }}\n"), jobs, "").and("prices.csv", series)
}

fn cost(keys: &str, jobs: &str, series: &str) -> f64 {
    priced(keys, jobs, series).run()[0].number("cost")
}

#[test]
fn constant_rates_with_a_failure() {
    let settings = "platform = { nodes = 2, cores = 4, gpus = 1 }
        power = { idle = '0.2 kW', core = 5, gpu = 600, pue = 1.5, carbon = 300 }
        prices = { core_hour = 0.02, gpu_hour = 2, kwh = 0.1 }";
    let lab = Lab::with(settings, "id,submit,runtime,cores,gpus\na,0,3h,4,1\n", "node,start,end\n0,1h,2h\n");
    // The job loses an hour on node 0 and ends at 4 h on node 1. Nodes are up for 7 h, cores held for 16 and the GPU for 4:
    // 1.5 x (1,400 + 80 + 2,400) Wh. The lost hour is 1.5 x (200 + 20 + 600) Wh.
    // Money: 0.32 + 8 + 0.582, of which 0.08 + 2 + 0.123 was lost.
    lab.run()[0].has("makespan_s=14400 energy_kwh=5.82 waste_kwh=1.23 carbon_kg=1.746 cost=8.902 waste_cost=2.203");
    says(&lab.text("out/manifest.json"), &["uses 5.82 kWh (1.23 kWh of it on waste), emits 1.75 kg CO2 and costs 8.9"]);
}

#[test]
fn a_drained_node_draws_and_a_dead_one_does_not_even_before_it_is_noticed() {
    let settings = "platform.nodes = 3\npower = { idle = 1000, core = 100 }\nprices.node_hour = 2\nexecutors = { heartbeat = '1h', timeout = '1h' }";
    let lab = Lab::with(
        settings,
        "id,submit,runtime,cores\na,0,2h,2\n",
        "node,start,end,kind\n0,1h,3h,failure\n2,0,2h,drain\n",
    );
    // The job stops at 1 h, is missed at 2 h, and runs on nodes 1 and 2 until 4 h. Nodes are up for 10 h.
    // Cores are held for 2 + 1 + 4 h, of which 3 are lost, each with its node.
    lab.run()[0].has("makespan_s=14400 energy_kwh=10.7 waste_kwh=3.3 cost=24 waste_cost=6");
}

#[test]
fn the_columns_come_only_with_their_keys() {
    let columns = |settings: &str| {
        let run =
            Lab::with(&format!("platform.nodes = 1\n{settings}"), "id,submit,runtime\na,0,1h\n", "").run().remove(0);
        ["energy_kwh", "waste_kwh", "carbon_kg", "cost", "waste_cost"].map(|name| run.0.contains_key(name))
    };
    assert_eq!(columns(""), [false; 5]);
    assert_eq!(columns("power.idle = 1"), [true, true, false, false, false]);
    assert_eq!(columns("prices.core_hour = 1"), [false, false, false, true, true]);
    for (settings, message) in [
        ("prices.kwh = 1", "nothing draws"),
        ("power.pue = 1.2", "`power.idle` is missing"),
        ("rank_by = 'cost'", "[prices]"),
    ] {
        Lab::with(&format!("platform.nodes = 1\n{settings}"), "id,submit,runtime\na,0,1h\n", "").refuses(&[message]);
    }
}

#[test]
fn a_job_pays_each_hours_price_however_the_file_is_saved() {
    let jobs = "id,submit,runtime\na,2024-03-15 00:30,2h\n";
    // Half an hour at 0.1, an hour at -0.2, and half an hour at 0.8.
    for series in [
        "time,price\n2024-03-15 00:00,0.1\n2024-03-15 01:00,-0.2\n2024-03-15 02:00,0.8\n",
        "time,BE\n15mar2024 02:00:00,.8\n15mar2024 01:00:00,-.2\n15mar2024 00:00:00,.1\n",
        "Price by hour\n\nZone;Date;Price [EUR/MWh]\nBE;15.03.2024 00:00;100,0\nBE;15.03.2024 01:00;-200,0\nBE;15.03.2024 02:00;800,0\n",
        "timestamp,value\n1710460800,0.1\n1710464400,-0.2\n1710468000,0.8\n1710471600,\n",
    ] {
        assert_near(cost("", jobs, series), 0.25, 1e-12);
    }
    let two = "time,day-ahead price,intraday price\n0,1,2\n";
    priced("", jobs, two).refuses(&["prices.csv:1", "both `day-ahead price` and `intraday price`"]);
    assert_near(cost(", column = 'intraday price', per = 'MWh'", jobs, two), 0.004, 1e-12);
}

#[test]
fn the_hour_that_comes_twice_is_paid_twice_and_the_one_that_is_skipped_never() {
    let brussels = ", timezone = 'Europe/Brussels', per = 'kWh'";
    let autumn = "time,price\n2022-10-30 01:00,1\n2022-10-30 02:00,10\n2022-10-30 02:00,100\n2022-10-30 03:00,1000\n";
    // 23:30 UTC is 01:30 there. Three hours later it is 03:30.
    let jobs = "id,submit,runtime\na,2022-10-29 23:30,3h\n";
    assert_near(cost(brussels, jobs, autumn), 0.5 + 10.0 + 100.0 + 500.0, 1e-9);
    priced("", jobs, autumn).refuses(&["prices.csv:4", "timezone"]);

    let spring = "time,price\n2022-03-27 01:00,1\n2022-03-27 02:00,\n2022-03-27 03:00,10\n2022-03-27 04:00,100\n";
    let jobs = "id,submit,runtime\na,2022-03-27 00:30,2h\n";
    assert_near(cost(brussels, jobs, spring), 0.5 + 10.0 + 50.0, 1e-9);
    priced(brussels, jobs, &spring.replace(",\n", ",5\n")).refuses(&["prices.csv:4", "read in Europe/Brussels"]);
}

#[test]
fn jobs_of_other_dates_need_a_start_and_a_series_that_ends_starts_again() {
    let series = "time,price a kWh\n2024-01-01 00:00,1\n2024-01-01 01:00,10\n2024-01-01 02:00,100\n2024-01-01 03:00,\n";
    let jobs = "id,submit,runtime\na,1996-10-01 12:00,3h\n";
    priced("", jobs, series).refuses(&["to 2024-01-01 03:00 UTC", "from 1996-10-01 12:00 UTC", "start ="]);
    priced(", start = '2025-01-01'", jobs, series).refuses(&["a time in the series"]);
    let lab = priced(", start = '2024-01-01 01:30'", jobs, series);
    lab.run()[0].has("cost=111");
    says(&lab.text("out/manifest.json"), &["runs last up to 90 min past the end of the price series"]);
    // Jobs with no dates begin with the series, and the last of a few changes holds.
    assert_near(cost("", "id,submit,runtime\na,500,90m\n", series), 6.0, 1e-9);
    assert_near(cost("", "id,submit,runtime\na,0,5h\n", "time,EUR/kWh\n0,1\n1h,10\n"), 41.0, 1e-9);
}

#[test]
fn waste_has_its_share_of_each_hour_and_rates_are_swept() {
    let settings = "platform.nodes = 1\npower = { core = 1000, pue = [1, 2], carbon = { file = 'carbon.csv' } }
        prices.kwh = { file = 'prices.csv' }";
    let lab = Lab::with(settings, "id,submit,runtime\na,0,2h\n", "node,start,end\n0,1h,2h\n")
        .and("prices.csv", "time,EUR/kWh\n0,1\n1h,50\n2h,2\n3h,3\n")
        .and("carbon.csv", "time,carbon_intensity\n0,100\n3h,400\n");
    // It holds its core in the first, third and fourth hours, and a third of that is waste.
    let runs = lab.run();
    runs[0].has("energy_kwh=3 cost=6 waste_cost=2 carbon_kg=0.6");
    assert_eq!(numbers(&runs, "cost"), [6.0, 12.0]);
}

#[test]
fn the_saving_against_todays_practice_is_in_money_and_energy_too() {
    let settings =
        "platform.nodes = 1\ncheckpointing.cost = '1h'\npower.core = 100\nprices = { core_hour = 1, kwh = 10 }";
    let lab = Lab::with(settings, "id,submit,runtime\na,0,3h\n", "");
    // Today's two checkpoints take 2 of every 5 hours: 3,504 of a year's 8,760, at 0.1 kWh and 2 in money each.
    let text = lab.ok(&["run", "e.toml", "--current", "1h", "--out", "out"]).stdout;
    says(&text, &["saves 3,504 core-h, 7,008 in money and 350 kWh a year"]);
}

#[test]
fn energy_follows_from_the_ledger_in_random_runs() {
    let experiment = "trials = 10
        platform = { nodes = 8, cores = 4 }
        workload = { jobs = 60, runtime = { distribution = 'exponential', mean = '3h' }, cores = 3 }
        failures = { uptime = { distribution = 'exponential', mean = '10h' }, downtime = '1h' }
        executors = { heartbeat = '5m', timeout = '20m' }
        power = { idle = 360, core = 36 }
        policies = { checkpoint = ['none', 'daly'], replication = ['none', 'fixed'] }";
    for run in Lab::new(&[("e.toml", experiment)]).run() {
        let node_seconds = 8.0 * run.number("makespan_s") - run.number("down_core_s") / 4.0;
        assert_near(run.number("energy_kwh"), node_seconds / 1e4 + run.number("resource_usage_core_s") / 1e5, 1e-8);
        assert_near(run.number("waste_kwh"), run.number("waste_core_s") * 3.5 / 1e5, 1e-8);
    }
}

#[test]
fn a_unit_in_a_heading_is_honoured_and_a_doubtful_one_is_refused() {
    let jobs = "id,runtime\na,1h\n";
    assert_near(cost("", jobs, "time,Price (ct/kWh)\n0,12\n"), 0.12, 1e-12);
    for (series, message) in [
        ("time,price,unit\n0,120,EUR/MWh\n", "a kWh or a MWh"),
        ("time (UTC+1),price\n2024-01-01 00:00,0.1\n", "their zone is not stated"),
        ("hour,price\n0,0.1\n1,0.2\n", "would be read as seconds"),
        ("Datetime (UTC),Datetime (Local),price\n0,0,1\n", "`time_column`"),
    ] {
        priced("", jobs, series).refuses(&[message]);
    }
    let emitting =
        |series| Lab::with(&format!("{KILOWATT}power.carbon = {{ file = 'c.csv' }}"), jobs, "").and("c.csv", series);
    for series in [
        "time,gCO2eq/kWh\n0,453.59237",
        "time,carbon (kg/kWh)\n0,0.45359237",
        "time,tCO2/MWh\n0,0.45359237",
        "time,co2 (lbs/MWh)\n0,1000",
    ] {
        emitting(series).run()[0].has("carbon_kg=0.45359237");
    }
    emitting("time,carbon\n0,0.3").refuses(&["grams a kWh"]);
}

#[test]
fn where_jobs_keep_coming_a_year_pays_for_the_nodes_all_year() {
    let settings = "platform.nodes = 1\ncheckpointing.cost = '1h'\npower = { idle = 900, core = 100 }\nprices = { node_hour = 7, kwh = 10 }";
    let lab = Lab::with(settings, "id,submit,runtime\na,0,1h\nb,1h,2h\n", "");
    // Today's one checkpoint takes 1 of every 4 hours: 2,190 a year. Without it the node is idle then, and saves only its core's 0.1 kW.
    let text = lab.ok(&["run", "e.toml", "--current", "1h", "--out", "out"]).stdout;
    says(&text, &["saves 2,190 core-h, 2,190 in money and 219 kWh a year"]);
}
