//! The companion against scripted autopilots, on a clock of the test's.

use peakflock_core::{Region, Vec2};
use peakflock_geo::{Crs, Earth, Frame};
use peakflock_telemetry::{
    dialect::{MavAutopilot::*, MavCmd::*, MavMessage as M, MavType::*, *},
    mavlink::{MAVLinkV2MessageRaw, MavHeader},
};

use super::{
    Address, Wiring,
    companion::Companion,
    frames::{Frames, Skipped},
    roll_call::Node,
};
use crate::{News, Order, Reason};

const NODE: Node = Node { system: 7, component: 1 };
const FENCE: MavMissionType = MavMissionType::MAV_MISSION_TYPE_FENCE;
const ROVER: (MavAutopilot, MavType, u32) = (MAV_AUTOPILOT_ARDUPILOTMEGA, MAV_TYPE_SURFACE_BOAT, 15);
const COPTER: (MavAutopilot, MavType, u32) = (MAV_AUTOPILOT_ARDUPILOTMEGA, MAV_TYPE_HEXAROTOR, 4);
const PX4: (MavAutopilot, MavType, u32) = (MAV_AUTOPILOT_PX4, MAV_TYPE_QUADROTOR, 6 << 16);

fn earth() -> Earth {
    let frame = Frame::around(Crs::LonLat, [Vec2::new(9.99, 59.99), Vec2::new(10.01, 60.01)]);
    Earth::new(&frame, Vec2::zeros()).unwrap()
}

fn packed(local: [f64; 2]) -> [i32; 2] {
    earth().to_degrees(local.into()).unwrap().map(|degrees| (degrees * 1e7).round() as i32).into()
}

/// An autopilot that lies at the middle of its frame, and all that it and the agent have been told.
struct Bench {
    companion: Companion,
    steps: u32,
    booted: u32,
    beat: HEARTBEAT_DATA,
    fix: GpsFixType,
    fence: Option<Vec<MISSION_ITEM_INT_DATA>>,
    parameters: Vec<(&'static str, f32)>,
    /// Every third answer is lost.
    answers: u32,
    sent: Vec<M>,
    news: Vec<News>,
}

impl Bench {
    fn new((autopilot, mavtype, custom_mode): (MavAutopilot, MavType, u32)) -> Self {
        let wiring = Wiring {
            sensor: "CHL".parse().ok(),
            system: None,
            earth: earth(),
            bounds: [-500.0, -500.0, 500.0, 500.0].into(),
            margin: 3.0,
            metres_per_unit: 1.0,
        };
        let base_mode = MavModeFlag::MAV_MODE_FLAG_SAFETY_ARMED;
        Self {
            companion: Companion::new(wiring),
            steps: 0,
            booted: 0,
            beat: HEARTBEAT_DATA { autopilot, mavtype, custom_mode, base_mode, ..Default::default() },
            fix: GpsFixType::GPS_FIX_TYPE_3D_FIX,
            fence: Some(Vec::new()),
            parameters: Vec::new(),
            answers: 0,
            sent: Vec::new(),
            news: Vec::new(),
        }
    }

    fn now(&self) -> f64 {
        f64::from(self.steps) / 64.0
    }

    fn say(&mut self, message: M) {
        self.companion.take(self.now(), NODE, &message).unwrap();
    }

    fn wait(&mut self, seconds: u32) {
        self.sent.clear();
        self.news.clear();
        for _ in 0..64 * seconds {
            if self.steps.is_multiple_of(64) {
                self.say(M::HEARTBEAT(self.beat.clone()));
                self.say(M::GPS_RAW_INT(GPS_RAW_INT_DATA { fix_type: self.fix, ..Default::default() }));
            }
            if self.steps.is_multiple_of(8) {
                let [lon, lat] = packed([0.0, 0.0]);
                let time_boot_ms = 1 + (self.steps - self.booted) * 1000 / 64;
                self.say(M::GLOBAL_POSITION_INT(GLOBAL_POSITION_INT_DATA {
                    time_boot_ms,
                    lon,
                    lat,
                    ..Default::default()
                }));
            }
            self.companion.step(self.now()).unwrap();
            for message in std::mem::take(&mut self.companion.outbox) {
                self.answer(&message);
                self.sent.push(message);
            }
            self.news.extend(self.companion.news.drain(..).map(|(_, news)| news));
            self.steps += 1;
        }
    }

    fn answer(&mut self, message: &M) {
        let answer = match message {
            M::MISSION_REQUEST_LIST(_) => self.fence.as_ref().map(|items| {
                M::MISSION_COUNT(MISSION_COUNT_DATA {
                    count: items.len() as u16,
                    mission_type: FENCE,
                    ..Default::default()
                })
            }),
            M::MISSION_REQUEST_INT(asked) => self.fence.as_ref().map(|items| {
                M::MISSION_ITEM_INT(MISSION_ITEM_INT_DATA {
                    seq: asked.seq,
                    ..items[usize::from(asked.seq)].clone()
                })
            }),
            M::PARAM_REQUEST_READ(asked) => {
                let known = self.parameters.iter().find(|(name, _)| asked.param_id.to_str() == Ok(name));
                known.map(|&(_, param_value)| {
                    M::PARAM_VALUE(PARAM_VALUE_DATA {
                        param_id: asked.param_id,
                        param_value,
                        ..Default::default()
                    })
                })
            }
            M::COMMAND_LONG(asked) if asked.command == MAV_CMD_REQUEST_MESSAGE => {
                let [longitude, latitude] = packed([0.0, 0.0]);
                Some(M::HOME_POSITION(HOME_POSITION_DATA { longitude, latitude, ..Default::default() }))
            }
            _ => None,
        };
        self.answers += u32::from(answer.is_some());
        answer.filter(|_| !self.answers.is_multiple_of(3)).into_iter().for_each(|answer| self.say(answer));
    }

    fn order(&mut self, east: f64, north: f64, seconds: f64) {
        let order = Order::Move { velocity: Vec2::new(east, north), waypoint: Vec2::zeros(), seconds };
        self.companion.order(self.now(), order);
    }

    /// The setpoints of the last wait with no repeats: tenths of a metre a second north and east, or else a position.
    fn setpoints(&self) -> Vec<Result<[i32; 2], [i32; 2]>> {
        let setpoint = |message: &M| match message {
            M::SET_POSITION_TARGET_LOCAL_NED(to) => {
                assert_eq!((to.type_mask.bits(), to.vz, to.target_system), (3527, 0.0, NODE.system));
                Some(Ok([to.vx, to.vy].map(|speed| (10.0 * speed).round() as i32)))
            }
            M::SET_POSITION_TARGET_GLOBAL_INT(to) => {
                assert_eq!((to.type_mask.bits(), to.coordinate_frame as u8), (3576, 6));
                Some(Err([to.lon_int, to.lat_int]))
            }
            M::COMMAND_LONG(asked) => {
                assert!([511, 512].contains(&(asked.command as u32)), "{asked:?}");
                None
            }
            _ => None,
        };
        let mut all: Vec<_> = self.sent.iter().filter_map(setpoint).collect();
        all.dedup();
        all
    }

    fn free_region(&self) -> Region {
        let obstacles = self
            .news
            .iter()
            .find_map(|news| if let News::Obstacles(zones) = news { Some(zones) } else { None });
        Region {
            obstacles: obstacles.cloned().unwrap_or_default().into(),
            ..Region::open([-500.0, -500.0, 500.0, 500.0].into())
        }
    }
}

#[test]
fn each_autopilot_is_moved_stopped_and_left_to_its_pilot_in_its_own_way() {
    let here = Err(packed([0.0, 0.0]));
    let zero = Ok([0, 0]);
    for (kind, still, piloted) in [(ROVER, here, None), (COPTER, zero, None), (PX4, zero, Some(zero))] {
        let mut bench = Bench::new(kind);
        bench.wait(4);
        assert!(bench.news.contains(&News::Control(true)) && bench.companion.system() == NODE.system);
        bench.order(1.0, -0.5, 2.0);
        bench.wait(1);
        assert_eq!(bench.setpoints(), [Ok([-5, 10])]);
        assert!(bench.sent.len() >= 10);
        bench.wait(2);
        assert_eq!(bench.setpoints(), [Ok([-5, 10]), still], "an order lapses");
        bench.order(1.0, 0.0, 2.0);
        bench.order(0.0, 0.0, 2.0);
        bench.order(0.0, 1.0, 2.0);
        bench.companion.order(bench.now(), Order::Stop(Reason::FenceAhead));
        bench.wait(1);
        assert_eq!(bench.setpoints(), [Ok([0, 10]), still, Ok([10, 0]), still]);

        type Takeover = fn(&mut HEARTBEAT_DATA);
        // 4 is Rover's HOLD and Copter's GUIDED, and 15 is Rover's GUIDED and Copter's AUTOTUNE.
        let takeovers: [Takeover; 2] = [
            |beat| beat.custom_mode = if beat.custom_mode == 4 { 15 } else { 4 },
            |beat| beat.base_mode = MavModeFlag::empty(),
        ];
        for takeover in takeovers {
            let guided = bench.beat.clone();
            bench.order(1.0, 0.0, 60.0);
            bench.companion.outbox.clear();
            takeover(&mut bench.beat);
            bench.wait(1);
            bench.order(1.0, 0.0, 60.0);
            assert!(bench.news.contains(&News::Control(false)));
            bench.wait(3);
            assert_eq!(bench.setpoints(), Vec::from_iter(piloted));
            bench.beat = guided;
            bench.wait(3);
            assert_eq!(bench.setpoints(), [still], "an old order is not taken up again");
        }
    }
}

#[test]
fn a_lost_fix_a_reboot_a_silence_and_another_system_are_survived_and_counted() {
    let mut bench = Bench::new(ROVER);
    bench.wait(4);
    let stranger = Node { system: 9, component: 1 };
    bench
        .companion
        .take(bench.now(), stranger, &M::HEARTBEAT(HEARTBEAT_DATA { custom_mode: 0, ..bench.beat }))
        .unwrap();
    bench.fix = GpsFixType::GPS_FIX_TYPE_2D_FIX;
    bench.wait(1);
    assert_eq!(bench.news, vec![News::NoPosition; 8]);

    bench.fix = GpsFixType::GPS_FIX_TYPE_RTK_FIXED;
    bench.booted = bench.steps;
    bench.wait(4);
    let controls = |bench: &Bench| {
        Vec::from_iter(bench.news.iter().filter(|news| matches!(news, News::Control(_))).cloned())
    };
    assert_eq!(controls(&bench), [false, true].map(News::Control));
    assert!(bench.sent.iter().any(|sent| matches!(sent, M::COMMAND_LONG(asked) if asked.param1 == 33.0)));

    bench.steps += 5 * 64;
    bench.companion.step(bench.now()).unwrap();
    bench.wait(3);
    assert_eq!(controls(&bench), [false, true].map(News::Control));
    assert!(matches!(bench.news.last(), Some(News::Fix(fix)) if fix.position.norm() < 0.02));
    assert!(bench.companion.counts().values().all(|&count| count == 1), "{:?}", bench.companion.counts());
}

#[test]
fn the_autopilots_zones_all_bind_with_its_margin_and_its_circle_round_home() {
    let item = |command, param1, at| {
        let [y, x] = packed(at);
        MISSION_ITEM_INT_DATA { command, param1, x, y, mission_type: FENCE, ..Default::default() }
    };
    let square = |west: f64, east: f64| {
        [[west, -300.0], [east, -300.0], [east, 300.0], [west, 300.0]]
            .map(|at| item(MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION, 4.0, at))
    };
    let others = [
        item(MAV_CMD_NAV_FENCE_RETURN_POINT, 0.0, [0.0; 2]),
        item(MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION, 20.0, [0.0, 100.0]),
    ];
    let places =
        [[0.0, 0.0], [97.0, 0.0], [99.0, 0.0], [-60.0, 0.0], [0.0, 79.0], [0.0, -197.0], [0.0, -199.0]];
    for (enable, kinds, free) in [
        (1.0, 7.0, [true, true, false, false, false, true, false]),
        (1.0, 4.0, [true, true, false, false, false, true, true]),
        (0.0, 7.0, [true; 7]),
    ] {
        let mut bench = Bench::new(ROVER);
        bench.fence = Some([&square(-200.0, 100.0)[..], &square(-50.0, 400.0), &others].concat());
        bench.parameters = vec![
            ("FENCE_ENABLE", enable),
            ("FENCE_TYPE", kinds),
            ("FENCE_RADIUS", 200.0),
            ("FENCE_MARGIN", 5.0),
        ];
        bench.wait(5);
        assert!(bench.news.contains(&News::Control(true)));
        assert_eq!(places.map(|place| bench.free_region().is_free(place.into())), free, "{enable}, {kinds}");
    }
}

#[test]
fn a_fence_that_is_claimed_but_never_sent_keeps_the_vehicle_still() {
    for (parameters, is_steered) in [(vec![("FENCE_ENABLE", 1.0)], false), (vec![], true)] {
        let mut bench = Bench { fence: None, parameters, ..Bench::new(ROVER) };
        bench.wait(20);
        assert_eq!(bench.news.contains(&News::Control(true)), is_steered);
    }
}

#[test]
fn no_autopilot_several_or_one_that_cannot_stop_are_refused() {
    let beat = |mavtype| M::HEARTBEAT(HEARTBEAT_DATA { mavtype, ..Bench::new(ROVER).beat });
    for (heard, cause) in [
        (vec![], "no autopilot's heartbeat"),
        (vec![(1, MAV_TYPE_SURFACE_BOAT), (2, MAV_TYPE_SURFACE_BOAT)], "ids 1 and 2"),
        (vec![(1, MAV_TYPE_FIXED_WING)], "FIXED_WING"),
    ] {
        let mut companion = Bench::new(ROVER).companion;
        for (system, mavtype) in heard {
            companion.take(0.0, Node { system, component: 1 }, &beat(mavtype)).unwrap();
        }
        assert!(companion.step(31.0).unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn frames_are_found_among_junk_which_is_counted_exactly() {
    let mut frame = MAVLinkV2MessageRaw::new();
    let beat = M::HEARTBEAT(Bench::new(ROVER).beat);
    frame.serialize_message(MavHeader { system_id: 7, component_id: 1, sequence: 0 }, &beat);
    let frame = frame.raw_bytes();
    let unknown = [0xfd, 2, 0, 0, 0, 7, 1, 0x10, 0xa4, 0x01, 5, 5, 1, 2];
    let bytes = [b"boot\r\n", frame, &frame[..9], frame, &unknown, frame, &[0; 9000], frame].concat();
    let mut frames = Frames::new(&bytes[..]);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| frames.next().ok())), vec![Some((NODE, beat)); 4]);
    assert_eq!(frames.take_skipped(), Skipped { junk_bytes: 6 + 9 + 9000, unknown_messages: 1 });
}

#[test]
fn addresses_are_read_as_people_type_them() {
    let by_path = "/dev/serial/by-path/pci-0000:00:14.0-usb-0:1.0";
    for (text, address) in [
        ("udpin:[::1]:14550", Some(Address::UdpIn("[::1]:14550".into()))),
        ("serial:/dev/ttyS0", Some(Address::Serial("/dev/ttyS0".into(), 57_600))),
        (&format!("serial:{by_path}:921600"), Some(Address::Serial(by_path.into(), 921_600))),
        ("udp:127.0.0.1:14550", None),
        ("tcpout:5760", None),
    ] {
        assert_eq!(text.parse().ok(), address);
    }
}
