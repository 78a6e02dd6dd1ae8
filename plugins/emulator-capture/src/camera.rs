//! The free camera, and the GTE's transforms in floating point.

use psxmill_machine::Transform;
use psxmill_sdk::glam::{DAffine3, DMat3, DVec3, EulerRot};
use psxmill_sdk::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// 1.0 in the GTE's matrices.
const ONE: f64 = 4096.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    /// How far it moves right, down and forward, in console units.
    pub shift: [f64; 3],
    /// How far it then turns up, right and clockwise, in degrees.
    pub turn: [f64; 3],
}

impl Camera {
    pub(crate) fn validate(&self) -> Result<()> {
        for (name, values, limit) in [("shift", self.shift, 32767.0), ("turn", self.turn, 360.0)] {
            let fits = values.iter().all(|value| value.abs() <= limit);
            ensure!(fits, "`camera.{name}` is {values:?}, and each must be within {limit} of 0");
        }
        Ok(())
    }

    /// From the program's camera space to this camera's, unless they are the same.
    pub(crate) fn view(&self) -> Option<DAffine3> {
        let [up, right, clockwise] = self.turn.map(f64::to_radians);
        let turn = DMat3::from_euler(EulerRot::YXZ, right, up, clockwise);
        let place = DAffine3::from_mat3_translation(turn, self.shift.into());
        (*self != Self::default()).then(|| place.inverse())
    }
}

pub fn to_affine(transform: Transform) -> DAffine3 {
    let rows = transform.rotation.map(|row| row.map(|cell| f64::from(cell) / ONE));
    let translation = DVec3::from(transform.translation.map(f64::from));
    DAffine3::from_mat3_translation(DMat3::from_cols_array_2d(&rows).transpose(), translation)
}

pub fn to_transform(affine: DAffine3) -> Transform {
    let rows = affine.matrix3.transpose().to_cols_array_2d();
    Transform {
        rotation: rows.map(|row| row.map(|cell| (cell * ONE).round() as i16)),
        translation: affine.translation.to_array().map(|offset| offset.round() as i32),
    }
}
