//! The tree of accounts and their users, which Slurm calls associations.

use crate::model::Request;
use crate::model::site::Association;
use std::collections::HashMap;

const ROOT: &str = "root";

/// Associations are numbered so that each comes after its parent. The root is 0.
pub struct Accounts {
    pub all: Vec<Association>,
    /// By association. The root is its own.
    parents: Vec<usize>,
    /// By account, user and partition.
    numbers: HashMap<[String; 3], usize>,
}

impl Accounts {
    pub fn new(stated: &[Association]) -> Accounts {
        let of_account: HashMap<&str, &Association> =
            stated.iter().filter(|each| each.user.is_empty()).map(|each| (each.account.as_str(), each)).collect();
        let mut accounts = Accounts { all: Vec::new(), parents: Vec::new(), numbers: HashMap::new() };
        accounts.add(of_account.get(ROOT).map_or_else(|| unlisted(ROOT, ""), |&root| root.clone()), 0);
        for association in stated {
            let account = accounts.account(&association.account, &of_account);
            if !association.user.is_empty() {
                accounts.add(association.clone(), account);
            }
        }
        accounts
    }

    /// The association that `request` is charged to. One that the site does not list gets one share.
    pub fn of(&mut self, request: &Request) -> usize {
        // An empty name would stand for the account itself.
        let user = if request.user.is_empty() { "-" } else { &request.user };
        let number =
            |partition: &str| self.numbers.get(&[&request.account, user, partition].map(String::from)).copied();
        let any_of_user = || self.all.iter().position(|each| request.account.is_empty() && each.user == user);
        if let Some(number) = number(&request.partition).or_else(|| number("")).or_else(any_of_user) {
            return number;
        }
        let account = self.account(&request.account, &HashMap::new());
        self.add(unlisted(&request.account, user), account)
    }

    /// `association`, its parent, and so on to the root.
    pub fn line(&self, association: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(association), |&number| (number > 0).then(|| self.parents[number]))
    }

    pub fn parent(&self, association: usize) -> usize {
        self.parents[association]
    }

    /// Adds the account `name`, after any above it that are not there yet.
    fn account(&mut self, name: &str, stated: &HashMap<&str, &Association>) -> usize {
        let mut missing = Vec::new();
        let mut name = name;
        let mut parent = loop {
            match self.numbers.get(&[name, "", ""].map(String::from)) {
                Some(&number) => break number,
                // Accounts that are each other's parents hang from the root.
                None if name.is_empty() || missing.len() > stated.len() => break 0,
                None => missing.push(stated.get(name).map_or_else(|| unlisted(name, ""), |&account| account.clone())),
            }
            name = stated.get(name).map_or(ROOT, |account| &account.parent);
        };
        while let Some(account) = missing.pop() {
            parent = self.add(account, parent);
        }
        parent
    }

    fn add(&mut self, association: Association, parent: usize) -> usize {
        let key = [&association.account, &association.user, &association.partition].map(String::clone);
        *self.numbers.entry(key).or_insert_with(|| {
            self.all.push(association);
            self.parents.push(parent);
            self.all.len() - 1
        })
    }
}

fn unlisted(account: &str, user: &str) -> Association {
    Association { account: account.into(), user: user.into(), shares: Some(1), ..Association::default() }
}
